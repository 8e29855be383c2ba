#pragma once

// What all shapes share in one process.

class VerilatedContext;

namespace heddle::model {

[[gnu::visibility("default")]] VerilatedContext& verilated_context();

}  // namespace heddle::model
