#include "testbench/runner/run_kernel.h"

#include <fmt/format.h>

#include <cstring>

#include "rtl/spec/input_error.h"
#include "rtl/spec/readable_name.h"
#include "testbench/runner/cuda_source.h"
#include "testbench/runner/kernel_arguments.h"
#include "tlm/platform/platform.h"

namespace heddle::runner {
namespace {

constexpr std::size_t kMaxNamesListed = 20;

/// A C++ kernel may be named as in its source.
driver::Kernel& choose_kernel(driver::Module& module, const KernelJob& job) {
  if (driver::Kernel* exact = module.find_kernel(job.kernel)) return *exact;
  std::vector<std::string> all, fitting;
  for (const compiler::Signature& kernel : module.interface().kernels) {
    all.push_back(spec::readable_name(kernel.name));
    if (job.kernel.empty() || all.back() == job.kernel) fitting.push_back(kernel.name);
  }
  if (fitting.size() == 1) return *module.find_kernel(fitting.front());
  if (all.empty()) throw InputError(job.file + " holds no kernel");
  std::vector<std::string>& choices = job.kernel.empty() || fitting.empty() ? all : fitting;
  if (choices.size() > kMaxNamesListed) {
    choices.resize(kMaxNamesListed);
    choices.emplace_back("...");
  }
  throw InputError(
      fmt::format("{} has {}; give --kernel with one of: {}", job.file,
                  fitting.empty() ? "no kernel named " + job.kernel : "several kernels",
                  fmt::join(choices, ", ")));
}

driver::Region host_region(std::string& bytes) {
  return {reinterpret_cast<std::uintptr_t>(bytes.data())};
}

int launch(driver::Device& device, const KernelJob& job, compiler::Source source,
           std::vector<KernelArgument>& arguments, const SimulationOptions& options) {
  driver::Context context(device);
  driver::Module module(context, std::move(source), job.compiler);
  driver::Kernel& kernel = choose_kernel(module, job);
  const compiler::Signature& signature = kernel.signature();
  check_arguments(signature, module.interface().address_bits / 8, arguments);

  const bool show_addresses = (!options.wave.file.empty() || options.debugs) && !options.quiet;
  std::vector<std::byte> parameters(signature.parameter_bytes());
  std::vector<driver::Buffer> buffers(arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const compiler::Parameter& parameter = signature.parameters[i];
    const std::string& bytes = arguments[i].contents.bytes;
    if (arguments[i].kind != KernelArgument::Kind::kBuffer) {
      std::memcpy(&parameters[parameter.offset], bytes.data(), parameter.size_bytes);
      continue;
    }
    buffers[i] = {device, driver::Memory::kVideo,
                  std::max<std::uint64_t>(arguments[i].size_bytes, 1), 0, driver::Use::kGuarded};
    const driver::Address address = buffers[i].address();
    device.note_given(address, buffers[i].size_bytes(), spec::Origin::kArgument);
    std::memcpy(&parameters[parameter.offset], &address, parameter.size_bytes);
    if (bytes.empty()) {
      context.clear(address, buffers[i].size_bytes());
    } else {
      context.write(address, std::as_bytes(std::span(bytes)));
    }
    if (show_addresses) fmt::print(stderr, "heddle: {} is at {:#x}\n", arguments[i].spec, address);
  }
  context.settle();
  kernel.launch(job.launch, parameters);
  context.finish();

  for (std::size_t i = 0; i < arguments.size() && !device.failure(); ++i) {
    if (!arguments[i].output) continue;
    if (!job.buffer_folder.empty()) arguments[i].output = job.buffer_folder / std::to_string(i);
    std::string& bytes = arguments[i].contents.bytes;
    bytes.resize(arguments[i].size_bytes);
    device.copy({}, host_region(bytes), {buffers[i].address()}, {bytes.size()});
  }
  if (const auto& failure = device.failure()) {
    // The model has described a kernel's fault already, and better than the driver can.
    if (!failure->kernel) fmt::print(stderr, "heddle: {}\n", failure->message);
    return kKernelFault;
  }
  write_outputs(arguments);
  return 0;
}

}  // namespace

int run_kernel(const KernelJob& job, const SimulationOptions& options) {
  compiler::Source source = read_kernels(job.file);
  const std::uint64_t video_bytes = std::uint64_t{read_chip(options.chip).memory.size_mb} << 20;
  std::vector<KernelArgument> arguments;
  for (const std::string& spec : job.arguments)
    arguments.push_back(parse_argument(spec, video_bytes));
  return simulate(
      options,
      [&](platform::Platform& platform) {
        driver::Device device(platform);
        return launch(device, job, std::move(source), arguments, options);
      },
      Start::kFirstLaunch);
}

}  // namespace heddle::runner
