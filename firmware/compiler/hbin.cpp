#include <fmt/core.h>
#include <gelf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <span>
#include <system_error>

#include "firmware/compiler/binary.h"
#include "firmware/compiler/hbin_format.h"
#include "rtl/spec/input_error.h"

namespace heddle::compiler {
namespace {

using ElfHandle = std::unique_ptr<Elf, decltype(&elf_end)>;
using Range = heddle_hbin_range;

struct Tables {
  std::vector<heddle_hbin_module> module;
  std::vector<heddle_hbin_kernel> kernels;
  std::vector<heddle_hbin_parameter> parameters;
  std::vector<heddle_hbin_variable> variables;
  std::vector<heddle_hbin_relocation> relocations;
  std::vector<std::uint64_t> text;
  std::vector<std::uint8_t> data;
  std::vector<char> names;

  template <class Visit>
  void visit(Visit section) {
    section(".heddle.module", module);
    section(".heddle.kernels", kernels);
    section(".heddle.parameters", parameters);
    section(".heddle.variables", variables);
    section(".heddle.relocations", relocations);
    section(".text", text);
    section(".data", data);
    section(".strtab", names);
  }
};

class Writer {
 public:
  std::string write(const Binary& binary) {
    add_name("");
    tables_.module = {
        {binary.chip_address_bits, binary.interface.address_bits, binary.interface.ptx_target}};
    for (const Variable& variable : binary.interface.variables) {
      tables_.variables.push_back(
          {add_name(variable.name), static_cast<std::uint32_t>(variable.space), variable.alignment,
           variable.bank_offset, variable.size_bytes, append(tables_.data, variable.initial),
           add_relocations(variable.relocations)});
    }
    for (std::size_t i = 0; i < binary.kernels.size(); ++i)
      add_kernel(binary.interface.kernels[i], binary.kernels[i]);
    return to_elf();
  }

 private:
  template <class Element>
  static Range append(std::vector<Element>& table, const std::vector<Element>& more) {
    const Range range{static_cast<std::uint32_t>(table.size()),
                      static_cast<std::uint32_t>(more.size())};
    table.insert(table.end(), more.begin(), more.end());
    return range;
  }

  std::uint32_t add_name(const std::string& name) {
    return append(tables_.names, {name.c_str(), name.c_str() + name.size() + 1}).first;
  }

  Range add_relocations(const std::vector<Relocation>& relocations) {
    std::vector<heddle_hbin_relocation> records;
    for (const Relocation& each : relocations) {
      records.push_back({static_cast<std::uint32_t>(each.offset), each.size_bytes, each.shift,
                         add_name(each.variable), each.addend});
    }
    return append(tables_.relocations, records);
  }

  void add_kernel(const Signature& signature, const Kernel& kernel) {
    std::vector<heddle_hbin_parameter> parameters;
    for (const Parameter& each : signature.parameters) {
      parameters.push_back(
          {add_name(each.name), add_name(each.type), each.offset, each.size_bytes});
    }
    const auto [x, y, z] = signature.required_block;
    tables_.kernels.push_back({add_name(signature.name),
                               kernel.registers,
                               kernel.shared_bytes,
                               kernel.local_bytes,
                               kernel.recursive,
                               signature.max_threads,
                               {x, y, z},
                               append(tables_.text, kernel.code),
                               append(tables_.data, kernel.constants),
                               add_relocations(kernel.relocations),
                               append(tables_.parameters, parameters),
                               append(tables_.data, kernel.debug.serialize())});
  }

  std::string to_elf() {
    elf_version(EV_CURRENT);
    // libelf writes only to files.
    const int file = memfd_create("hbin", MFD_CLOEXEC);
    if (file < 0) throw std::system_error(errno, std::generic_category(), "memfd_create");
    const ElfHandle elf(elf_begin(file, ELF_C_WRITE, nullptr), elf_end);
    Elf64_Ehdr& header = *elf64_newehdr(elf.get());
    header.e_ident[EI_DATA] = ELFDATA2LSB;
    header.e_type = ET_REL;
    header.e_machine = HEDDLE_HBIN_MACHINE;
    header.e_version = EV_CURRENT;
    header.e_flags = HEDDLE_HBIN_VERSION;
    tables_.visit([&]<class Record>(const char* name, std::vector<Record>& table) {
      Elf_Scn* section = elf_newscn(elf.get());
      elf64_getshdr(section)->sh_name = add_name(name);
      elf64_getshdr(section)->sh_type = std::is_same_v<Record, char> ? SHT_STRTAB : SHT_PROGBITS;
      header.e_shstrndx = elf_ndxscn(section);  // The names come last.
      *elf_newdata(section) = {.d_buf = table.data(),
                               .d_type = ELF_T_BYTE,
                               .d_version = EV_CURRENT,
                               .d_size = table.size() * sizeof(Record),
                               .d_off = 0,
                               .d_align = alignof(Record)};
    });
    const auto size = elf_update(elf.get(), ELF_C_WRITE);
    std::string bytes(std::max<decltype(+size)>(size, 0), '\0');
    const bool is_whole = pread(file, bytes.data(), bytes.size(), 0) == size;
    close(file);
    if (!is_whole) throw std::runtime_error(fmt::format("cannot write ELF: {}", elf_errmsg(-1)));
    return bytes;
  }

  Tables tables_;
};

class Reader {
 public:
  explicit Reader(const Source& source)
      : source_(source), allowance_bytes_(2 * source.bytes.size()) {}

  Binary read() {
    read_tables();
    if (tables_.module.size() != 1) refuse("it has no module record");
    Binary binary;
    binary.chip_address_bits = tables_.module[0].chip_address_bits;
    binary.interface.address_bits = tables_.module[0].pointer_bits;
    binary.interface.ptx_target = tables_.module[0].ptx_target;
    for (const heddle_hbin_variable& record : tables_.variables) {
      binary.interface.variables.push_back(
          {name(record.name), static_cast<VariableSpace>(std::min(record.space, 0xffU)),
           record.size_bytes, record.alignment, record.bank_offset,
           take(tables_.data, record.initial), relocations(record.relocations)});
    }
    for (const heddle_hbin_kernel& record : tables_.kernels) {
      binary.interface.kernels.push_back(signature(record));
      binary.kernels.push_back(kernel(record));
    }
    validate(binary, source_.name);
    return binary;
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError(fmt::format("{}: this is no usable .hbin: {}", source_.name, cause));
  }

  void read_tables() {
    elf_version(EV_CURRENT);
    std::string image = source_.bytes;
    const ElfHandle elf(elf_memory(image.data(), image.size()), elf_end);
    const Elf64_Ehdr* header = elf64_getehdr(elf.get());
    if (header == nullptr) refuse("it has no ELF64 header");
    if (header->e_machine == EM_CUDA)
      refuse("it holds NVIDIA's machine code; give the PTX instead");
    if (header->e_machine != HEDDLE_HBIN_MACHINE) refuse("it is an ELF file for another machine");
    if (header->e_flags != HEDDLE_HBIN_VERSION) {
      refuse(fmt::format("it is of version {}, and only {} is read", header->e_flags,
                         int{HEDDLE_HBIN_VERSION}));
    }
    std::map<std::string_view, Elf_Scn*> sections;
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
      GElf_Shdr entry;  // A copy, as the file's own may be misaligned.
      if (gelf_getshdr(section, &entry) == nullptr) continue;
      const char* name = elf_strptr(elf.get(), header->e_shstrndx, entry.sh_name);
      if (name != nullptr) sections[name] = section;
    }
    tables_.visit([&]<class Record>(const char* name, std::vector<Record>& table) {
      const Elf_Data* data = elf_rawdata(sections[name], nullptr);
      if (data == nullptr || data->d_size % sizeof(Record) != 0 ||
          (data->d_buf == nullptr && data->d_size != 0)) {
        refuse(fmt::format("section {} is missing or cut short", name));
      }
      table.resize(data->d_size / sizeof(Record));
      if (!table.empty()) std::memcpy(table.data(), data->d_buf, data->d_size);
    });
    tables_.names.push_back('\0');
  }

  /// Records that share their data could make a small file cost any amount of memory.
  void spend(std::size_t bytes) {
    if (bytes > allowance_bytes_) refuse("its records overlap");
    allowance_bytes_ -= bytes;
  }

  template <class Element>
  std::vector<Element> take(const std::vector<Element>& table, Range range) {
    if (std::uint64_t{range.first} + range.count > table.size())
      refuse("a record points outside its section");
    spend(range.count * sizeof(Element));
    return {table.begin() + range.first, table.begin() + range.first + range.count};
  }

  std::string name(std::uint32_t offset) {
    if (offset >= tables_.names.size()) refuse("a name lies outside .strtab");
    std::string text = &tables_.names[offset];
    spend(text.size());
    return text;
  }

  std::vector<Relocation> relocations(Range range) {
    std::vector<Relocation> all;
    for (const heddle_hbin_relocation& each : take(tables_.relocations, range)) {
      all.push_back({each.offset, each.size_bytes, each.shift, name(each.variable), each.addend});
    }
    return all;
  }

  Signature signature(const heddle_hbin_kernel& record) {
    Signature signature{
        name(record.name), {}, record.max_threads, std::to_array(record.required_block)};
    for (const heddle_hbin_parameter& each : take(tables_.parameters, record.parameters)) {
      signature.parameters.push_back(
          {name(each.name), name(each.type), each.offset, each.size_bytes});
    }
    return signature;
  }

  Kernel kernel(const heddle_hbin_kernel& record) {
    const auto debug = spec::DebugRecord::parse(take(tables_.data, record.debug_record));
    if (!debug) refuse("a debug record is damaged");
    return {.code = take(tables_.text, record.code),
            .constants = take(tables_.data, record.literals),
            .relocations = relocations(record.relocations),
            .registers = record.registers,
            .shared_bytes = record.shared_bytes,
            .local_bytes = record.local_bytes,
            .recursive = record.recursive != 0,
            .debug = *debug,
            .warnings = {}};
  }

  const Source& source_;
  std::size_t allowance_bytes_;
  Tables tables_;
};

}  // namespace

Binary read_hbin(const Source& source) { return Reader(source).read(); }

std::string write_hbin(const Binary& binary) { return Writer().write(binary); }

}  // namespace heddle::compiler
