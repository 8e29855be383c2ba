#include <gmock/gmock.h>

#include <set>

#include "firmware/driver/module.h"
#include "tlm/gpu.h"
#include "tlm/platform/firmware_image.h"
#include "tlm/platform/platform.h"

namespace heddle {
namespace {

constexpr const char* kCountsSms = R"(
.version 9.0
.target sm_75
.address_size 64
.entry count(.param .u64 out) {
  .reg .b32 sms;
  .reg .b64 address;
  mov.u32 sms, %nsmid;
  add.u32 sms, sms, 100;
  ld.param.u64 address, [out];
  st.global.u32 [address], sms;
})";

/// Notes the scopes that the blocks offer, and records none.
struct ScopeNames : waves::Sink {
  bool records(std::string_view scope) const override {
    roots.emplace(scope.substr(0, scope.find('.')));
    return false;
  }
  waves::SignalId declare(waves::Declaration) override { return 0; }
  void alias(waves::Declaration, waves::SignalId) override {}
  void change(const waves::Change&) override {}
  unsigned add_block(waves::Sampler) override { return 0; }
  void sample_before_edge(unsigned) override {}
  void sample_after_edge(unsigned) override {}

  mutable std::set<std::string> roots;
};

struct Computer {
  Computer(const char* name, const char* chip)
      : gpu(name, model::load_chip(chip), {}, platform::default_host_options()),
        host(gpu.host(), {[this] { gpu.rethrow_failure(); }, ""}) {}

  std::uint32_t run_kernel() {
    driver::Device device(host);
    driver::Context context(device);
    driver::Module module(context, {"count.ptx", kCountsSms});
    std::uint32_t result = 0;
    const driver::Address out = device.allocate(driver::Memory::kVideo, sizeof result);
    module.find_kernel("count")->launch({}, std::as_bytes(std::span(&out, 1)));
    device.copy({}, {reinterpret_cast<std::uint64_t>(&result)}, {out}, {sizeof result});
    context.finish();
    return result;
  }

  model::Gpu gpu;
  platform::Platform host;
};

TEST(Platform, TwoGpusUnderAnyNamesRunOnTheRtlInOneSimulation) {
  ScopeNames scopes;
  waves::Sink::current = &scopes;
  Computer left("left", "g80"), right("right", "gk104");
  EXPECT_EQ(left.run_kernel(), 116);
  EXPECT_EQ(right.run_kernel(), 108);
  EXPECT_THAT(scopes.roots, testing::ElementsAre("left", "right"));
}

}  // namespace
}  // namespace heddle
