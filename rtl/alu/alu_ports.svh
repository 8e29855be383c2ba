// The ports of every arithmetic block, as docs/rtl.md describes them. The block names its Lanes, and
// a data_t that holds one value for each.
input  logic             clk_i,
input  logic             rst_ni,
// From operand collection
input  logic             in_valid_i,
output logic             in_ready_o,
input  tag_t             in_tag_i,
input  instruction_t     in_instruction_i,
input  logic [Lanes-1:0] in_active_i,
input  logic [Lanes-1:0] in_predicate_i,
input  data_t            in_a_i,
input  data_t            in_b_i,
input  data_t            in_c_i,
// To write-back
output logic             out_valid_o,
input  logic             out_ready_i,
output tag_t             out_tag_o,
output data_t            out_result_o,
output logic [Lanes-1:0] out_predicate_o,
output logic             quiet_o
