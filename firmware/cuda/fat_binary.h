// The container in which nvcc puts a program's device code.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace heddle::cuda {

class FatBinary {
 public:
  static constexpr std::size_t kHeaderBytes = 16;

  /// The size of the fat binary that starts with `header`; nothing if none does.
  static std::optional<std::size_t> size_from_header(std::string_view header);

  /// Reads the one at the start of `bytes`, which must outlive it. Throws InputError, which names
  /// `file`.
  FatBinary(std::string file, std::string_view bytes);

  std::size_t size_bytes() const { return size_bytes_; }
  bool has_ptx() const { return !ptx_payload_.empty(); }
  bool has_machine_code() const { return has_machine_code_; }
  /// The PTX for the oldest architecture, decompressed. Throws InputError.
  std::string ptx() const;
  /// What nvcc would have told ptxas about that PTX, such as "-maxrregcount=32". Throws InputError.
  std::string ptx_options() const;

 private:
  void read(std::string_view bytes);

  std::string file_;
  std::size_t size_bytes_ = 0;
  bool has_machine_code_ = false;
  std::string_view ptx_header_, ptx_payload_;
};

inline constexpr std::string_view kNoPtxAdvice =
    "holds machine code for NVIDIA's chips but no PTX; build it with nvcc -arch=compute_75";

}  // namespace heddle::cuda
