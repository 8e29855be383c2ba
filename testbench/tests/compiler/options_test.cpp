// The options that only the CUDA library sets.
#include <gmock/gmock.h>

#include "firmware/compiler/binary.h"
#include "tlm/chips/chip.h"

namespace heddle::compiler {
namespace {

using testing::HasSubstr;
using testing::Not;

Binary compile(const std::string& body, const Options& options) {
  const std::string text =
      ".version 8.0 .target sm_75 .address_size 64 .entry k(.param .u64 p) {"
      ".reg .f32 %f<64>; .reg .b64 %p; ld.param.u64 %p, [p];" +
      body + "}";
  return assemble({"k.ptx", text}, model::load_chip("gk104").limits, options);
}

constexpr const char* kAccesses =
    "ld.global.f32 %f0, [%p]; ld.global.ca.u8 %f1, [%p+4]; ld.volatile.global.u16 %f2, [%p+8];"
    "mul.f32 %f0, %f0, %f1; add.f32 %f0, %f0, %f2; st.global.f32 [%p], %f0;";

TEST(Options, ADefaultCacheOperatorYieldsToTheOneThatIsNamed) {
  Options options;
  options.default_load_cache = "cg";
  options.default_store_cache = "wt";
  const std::string code = write_hasm(compile(kAccesses, options));
  EXPECT_THAT(code, HasSubstr("ld.global.b32.a64.cg "));
  EXPECT_THAT(code, HasSubstr("ld.global.u8.a64 "));
  EXPECT_THAT(code, HasSubstr("st.global.b32.a64.volatile "));
}

TEST(Options, AForcedCacheOperatorYieldsOnlyToVolatile) {
  Options options;
  options.forced_load_cache = "cg";
  const std::string code = write_hasm(compile(kAccesses, options));
  EXPECT_THAT(code, HasSubstr("ld.global.u8.a64.cg "));
  EXPECT_THAT(code, HasSubstr("ld.global.u16.a64.volatile "));
  EXPECT_THAT(code, HasSubstr("st.global.b32.a64 "));
}

TEST(Options, FusingCanBeTurnedOff) {
  Options options;
  EXPECT_THAT(write_hasm(compile(kAccesses, options)), HasSubstr("ffma"));
  options.fuse_multiply_add = false;
  EXPECT_THAT(write_hasm(compile(kAccesses, options)), Not(HasSubstr("ffma")));
}

TEST(Options, BlocksThatMustFitCapTheRegisters) {
  std::string loads, stores;
  for (int i = 0; i < 48; ++i) {
    loads += "ld.volatile.f32 %f" + std::to_string(i) + ", [%p];";
    stores += "st.volatile.f32 [%p], %f" + std::to_string(i) + ";";
  }
  Options options;
  options.max_threads = 1024;
  EXPECT_GT(compile(loads + stores, options).kernels[0].registers, 48U);
  options.min_blocks_per_sm = 2;
  EXPECT_LE(compile(loads + stores, options).kernels[0].registers, 32U);
}

}  // namespace
}  // namespace heddle::compiler
