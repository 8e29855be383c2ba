/* The core's 64 KB of memory. It starts to run at address 0, and its stack grows down from the top. */
ENTRY(start)
MEMORY { sram (rwx) : ORIGIN = 0, LENGTH = 64K }
SECTIONS {
  .text : { *(.start) *(.text*) *(.rodata* .srodata*) } > sram
  .data : { *(.data* .sdata*) } > sram
  .bss : { *(.sbss* .bss*) } > sram
  stack_top = ORIGIN(sram) + LENGTH(sram);
}
