#pragma once

// What all shapes share in one process.

#include <memory>

class VerilatedContext;

namespace heddle::model {

[[gnu::visibility("default")]] VerilatedContext& verilated_context();

/// A model holds its own coverage counts, so it must outlive the block that it served.
[[gnu::visibility("default")]] void keep_for_coverage(std::shared_ptr<void> model);

}  // namespace heddle::model
