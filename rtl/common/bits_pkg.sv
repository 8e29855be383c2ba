// Functions of a vector of up to 64 bits. Synthesis trims the bits that a caller ties off.
package bits_pkg;
  // The number of zeros above the leading one, or 63 if there is none. A priority encoder finds
  // the leading byte, and a second one the bit within it.
  function automatic logic [5:0] leading_zeros(logic [7:0][7:0] bytes);
    logic [2:0] empty_bytes;
    logic [7:1] leading;
    if (bytes[7] != 0) {empty_bytes, leading} = {3'd0, bytes[7][7:1]};
    else if (bytes[6] != 0) {empty_bytes, leading} = {3'd1, bytes[6][7:1]};
    else if (bytes[5] != 0) {empty_bytes, leading} = {3'd2, bytes[5][7:1]};
    else if (bytes[4] != 0) {empty_bytes, leading} = {3'd3, bytes[4][7:1]};
    else if (bytes[3] != 0) {empty_bytes, leading} = {3'd4, bytes[3][7:1]};
    else if (bytes[2] != 0) {empty_bytes, leading} = {3'd5, bytes[2][7:1]};
    else if (bytes[1] != 0) {empty_bytes, leading} = {3'd6, bytes[1][7:1]};
    else {empty_bytes, leading} = {3'd7, bytes[0][7:1]};
    if (leading[7:4] != 0) leading_zeros = {empty_bytes, 1'b0, zeros_in_nibble(leading[7:5])};
    else leading_zeros = {empty_bytes, 1'b1, zeros_in_nibble(leading[3:1])};
  endfunction

  function automatic logic [1:0] zeros_in_nibble(logic [3:1] nibble);
    return {nibble[3:2] == 0, !nibble[3] && (nibble[2] || !nibble[1])};
  endfunction
endpackage
