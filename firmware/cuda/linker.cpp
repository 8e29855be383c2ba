// cuLink*: joins units of PTX, and gives a .hbin where NVIDIA's driver gives a cubin.
#include <fmt/core.h>

#include <cstring>

#include "firmware/compiler/binary.h"
#include "firmware/compiler/library/device_library.h"
#include "firmware/cuda/fat_binary.h"
#include "firmware/cuda/jit.h"
#include "firmware/cuda/ptx_link.h"
#include "firmware/cuda/ptx_options.h"
#include "firmware/cuda/session.h"

using namespace heddle::cuda;
using heddle::compiler::Source;

struct CUlinkState_st : Handle<CUlinkState_st> {
  explicit CUlinkState_st(const Jit& jit) : jit(jit), options(jit.ptxas_options()) {}

  Jit jit;
  std::string options;
  std::string name;  ///< Of the first unit, whose lines are those of the whole.
  std::vector<std::string> units;
  std::string result;
};

namespace {

void add_unit(CUlinkState_st& link, const heddle::spec::Limits& target, Image image) {
  image.source.bytes.resize(std::strlen(image.source.bytes.c_str()));
  // What is wrong with its declarations is told now, with its own name and lines.
  heddle::compiler::open_module(image.source, target, {});
  if (link.units.empty()) link.name = image.source.name;
  link.units.push_back(std::move(image.source.bytes));
  link.options += ' ' + image.options;
}

/// An object file of nvcc's holds its fat binary as plain bytes.
Source fat_binary_in(const Source& object) {
  for (std::size_t start = 0; start < object.bytes.size(); ++start) {
    const std::string_view rest = std::string_view(object.bytes).substr(start);
    const std::optional<std::size_t> size = FatBinary::size_from_header(rest);
    if (size && *size <= rest.size()) return {object.name, std::string(rest.substr(0, *size))};
  }
  throw heddle::InputError(object.name + " holds no device code");
}

CUresult add(CUlinkState handle, CUjitInputType type, Body<Source&> read, unsigned count,
             CUjit_option* options, void** values) {
  return via(with_chip, [&](Process& process) {
    CUlinkState_st& link = CUlinkState_st::of(handle);
    require(type < CU_JIT_NUM_INPUT_TYPES);
    link.options += Jit(count, options, values).ptxas_options();
    Source source;
    read(source);
    // The device library has what we offer of this one, which programs name as a matter of course.
    if (type == CU_JIT_INPUT_LIBRARY && source.name.find("cudadevrt") != std::string::npos) return;
    if (type != CU_JIT_INPUT_PTX && type != CU_JIT_INPUT_FATBINARY && type != CU_JIT_INPUT_OBJECT) {
      refuse(
          fmt::format("linking {}, which is a cubin, a library or NVVM and not PTX,", source.name));
    }
    link.jit.run([&] {
      add_unit(link, process.device.properties().limits,
               unpack(type == CU_JIT_INPUT_OBJECT ? fat_binary_in(source) : std::move(source)));
    });
  });
}

}  // namespace

CUresult cuLinkCreate_v2(unsigned count, CUjit_option* options, void** values,
                         CUlinkState* handle) {
  return via(with_chip, [&](Process&) {
    require(handle != nullptr);
    *handle = new CUlinkState_st(Jit(count, options, values));
  });
}

CUresult cuLinkAddData_v2(CUlinkState link, CUjitInputType type, void* data, size_t size,
                          const char* name, unsigned count, CUjit_option* options, void** values) {
  const auto read = [&](Source& source) {
    source = {name != nullptr ? name : "unit", {&at(static_cast<const char*>(data)), size}};
  };
  return add(link, type, read, count, options, values);
}

CUresult cuLinkAddFile_v2(CUlinkState link, CUjitInputType type, const char* path, unsigned count,
                          CUjit_option* options, void** values) {
  return add(
      link, type, [&](Source& source) { source = read_source(path); }, count, options, values);
}

CUresult cuLinkComplete(CUlinkState handle, void** image, size_t* size) {
  return via(with_chip, [&](Process& process) {
    CUlinkState_st& link = CUlinkState_st::of(handle);
    require(!link.units.empty());
    link.jit.run([&] {
      heddle::compiler::Options options = compiler_options(link.options);
      options.library = heddle::compiler::device_library_ptx();
      const heddle::compiler::Binary binary =
          heddle::compiler::assemble({link.name, link_ptx(link.name, link.units)},
                                     process.device.properties().limits, options);
      for (std::size_t i = 0; i < binary.kernels.size(); ++i) {
        link.jit.describe(binary.interface.kernels[i], binary.kernels[i]);
      }
      link.result = heddle::compiler::write_hbin(binary);
    });
    if (image != nullptr) *image = link.result.data();
    if (size != nullptr) *size = link.result.size();
  });
}

CUresult cuLinkDestroy(CUlinkState handle) {
  return via(locked, [&] { delete &CUlinkState_st::of(handle); });
}
