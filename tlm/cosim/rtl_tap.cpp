#include "tlm/cosim/rtl_tap.h"

#include <verilated_vcd_c.h>

namespace heddle::model {

class RtlTap::Writer : VerilatedVcdFile {
 public:
  explicit Writer(const std::function<void(VerilatedVcdC&)>& attach) { attach(vcd_); }

  std::string_view dump() {
    text_.clear();
    if (dumps_ == 0) vcd_.open("");
    vcd_.dump(++dumps_);
    vcd_.flush();
    return text_;
  }

 private:
  bool open(const std::string&) override { return true; }
  void close() override {}
  ssize_t write(const char* text, ssize_t bytes) override {
    text_.append(text, bytes);
    return bytes;
  }

  std::string text_;
  std::uint64_t dumps_ = 0;
  VerilatedVcdC vcd_{this};
};

RtlTap::RtlTap(const waves::Scope& scope, const std::function<void(VerilatedVcdC&)>& attach)
    : writer_(std::make_unique<Writer>(attach)),
      sink_(scope.sink()),
      block_(sink_->declare_rtl(scope.path(), [this] { return writer_->dump(); })) {}

RtlTap::~RtlTap() = default;

}  // namespace heddle::model
