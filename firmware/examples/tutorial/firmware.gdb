# Follows the first packet through firmware.c. Give it to GDB after `target remote`.
break serve_packet
continue
# A watchpoint also sees what a READ command brings into the core's memory.
watch packet[0]
continue
backtrace
printf "opcode %d of %d bytes\n", packet[0] & 0xffff, packet[0] >> 16
# CP_PUT: the CP registers can be read like memory.
print/x *(unsigned*)0x4000000c
delete
finish
next
detach
