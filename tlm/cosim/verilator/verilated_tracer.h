#pragma once

// Stands in for verilated_fst_c.h in a shape's generated code, which then hands its declarations
// and values to an RtlTap. Verilator's own tracers can only write a file for one model, and spell
// out each change on the way.

#include <verilated.h>
#include <verilated_trace.h>

#include <cstring>
#include <string>
#include <vector>

#include "tlm/cosim/verilator/rtl_tap.h"

#if __has_include(<gtkwave/fstapi.h>)
#include <gtkwave/fstapi.h>  // Verilator 5.006 names its constants.
#endif

// The generated code chooses the names below.
// NOLINTBEGIN(readability-identifier-naming)

class VerilatedFst {
 public:
  /// Only stores. Comparing many words at once afterwards is quicker than a branch for each.
  struct Buffer {
    std::uint32_t* words;

    std::uint32_t* oldp(std::uint32_t offset) const { return words + offset; }
#define HEDDLE_STORE(Name, Type)                                  \
  static void chg##Name(std::uint32_t* to, Type value, int = 0) { \
    std::memcpy(to, &value, sizeof value);                        \
  }                                                               \
  static void full##Name(std::uint32_t* to, Type value, int = 0) { chg##Name(to, value); }
    HEDDLE_STORE(Bit, IData)
    HEDDLE_STORE(CData, IData)
    HEDDLE_STORE(SData, IData)
    HEDDLE_STORE(IData, IData)
    HEDDLE_STORE(QData, QData)
    HEDDLE_STORE(Double, double)
#undef HEDDLE_STORE
    static void chgWData(std::uint32_t* to, const auto& value, int bits) {
      for (int word = 0; word < VL_WORDS_I(bits); ++word) to[word] = value[word];
    }
    static void fullWData(std::uint32_t* to, const auto& value, int bits) {
      chgWData(to, value, bits);
    }
    static void chgEvent(auto...) {}
    static void fullEvent(auto...) {}
  };

  heddle::model::RtlTap tap{HEDDLE_SHAPE_TOP};

  /// The first time all values, and then those of the logic that has run since.
  void store_values() {
    Buffer buffer{tap.words()};
    for (const Store store : has_stored_ ? store_changed_ : store_all_) store(model_, &buffer);
    clean_up_(model_, this);
    has_stored_ = true;
  }

  // Later versions put a number between the function and the model.
  using Store = void (*)(void*, Buffer*);
  void addConstCb(Store store, auto...) { store_all_.push_back(store); }
  void addFullCb(Store store, auto...) { store_all_.push_back(store); }
  void addChgCb(Store store, auto...) { store_changed_.push_back(store); }
  void addCleanupCb(void (*clean_up)(void*, VerilatedFst*), void* model) {
    clean_up_ = clean_up;
    model_ = model;
  }

  void pushPrefix(const std::string& name, auto...) { tap.enter(name); }
  void popPrefix() { tap.leave(); }
  /// A scope's name may end in a byte that gives its kind, and a space.
  void pushNamePrefix(std::string name) {
    std::erase_if(name, [](unsigned char letter) { return letter == ' ' || letter > '~'; });
    tap.enter(name);
  }
  void popNamePrefix(unsigned count = 1) {
    while (count-- > 0) tap.leave();
  }

  void declDTypeEnum(int type, const char*, std::uint32_t count, unsigned, const char** names,
                     const char** values) {
    heddle::waves::EnumNames table;
    for (std::uint32_t i = 0; i < count; ++i)
      table.emplace_back(std::strtoull(values[i], nullptr, 2), names[i]);
    tap.declare_enum(type, std::move(table));
  }
  void declBus(std::uint32_t offset, const char* name, int type, auto, auto, bool is_element,
               int index, int left = 0, int right = 0) {
    tap.declare(offset, is_element ? name + ('[' + std::to_string(index) + ']') : name, type, left,
                right);
  }
  /// As later versions call it.
  void declBus(std::uint32_t offset, unsigned, const char* name, int type, auto, auto, auto,
               auto... shape) {
    declBus(offset, name, type, 0, 0, shape...);
  }
  void declBit(auto... all) { declBus(all...); }
  void declQuad(auto... all) { declBus(all...); }
  void declArray(auto... all) { declBus(all...); }
  // A `real` shows as its bits, and an `event` not at all.
  void declDouble(auto... all) { declBus(all..., 63, 0); }
  void declEvent(auto...) {}

  // For Vshape::trace, which nothing calls.
  void addModel(auto...) {}
  void addInitCb(auto...) {}
  void scopeEscape(char) {}

 private:
  std::vector<Store> store_all_, store_changed_;
  void (*clean_up_)(void*, VerilatedFst*) = nullptr;
  void* model_ = nullptr;
  bool has_stored_ = false;
};

struct VerilatedFstC {
  static bool isOpen() { return false; }
  static VerilatedFst* spTrace() { return nullptr; }
};

// NOLINTEND(readability-identifier-naming)

// The latest versions declare through macros.
#define VL_TRACE_PUSH_PREFIX(tracer, name, ...) tracer->pushPrefix(name)
#define VL_TRACE_POP_PREFIX(tracer) tracer->popPrefix()
#define VL_TRACE_DECL_BUS(tracer, offset, number, name, type, direction, kind, data, ...) \
  tracer->declBus(offset, name, type, 0, 0, false, 0 __VA_OPT__(, ) __VA_ARGS__)
#define VL_TRACE_DECL_BUS_ARRAY(tracer, offset, number, name, type, direction, kind, data, ...) \
  tracer->declBus(offset, name, type, 0, 0, true, __VA_ARGS__)
#define VL_TRACE_DECL_BIT VL_TRACE_DECL_BUS
#define VL_TRACE_DECL_QUAD VL_TRACE_DECL_BUS
#define VL_TRACE_DECL_WIDE VL_TRACE_DECL_BUS
#define VL_TRACE_DECL_BIT_ARRAY VL_TRACE_DECL_BUS_ARRAY
#define VL_TRACE_DECL_QUAD_ARRAY VL_TRACE_DECL_BUS_ARRAY
#define VL_TRACE_DECL_WIDE_ARRAY VL_TRACE_DECL_BUS_ARRAY
#define VL_TRACE_DECL_DOUBLE(...) VL_TRACE_DECL_BUS(__VA_ARGS__, 63, 0)
#define VL_TRACE_DECL_DOUBLE_ARRAY(...) VL_TRACE_DECL_BUS_ARRAY(__VA_ARGS__, 63, 0)
#define VL_TRACE_DECL_EVENT(...)
#define VL_TRACE_DECL_EVENT_ARRAY(...)
