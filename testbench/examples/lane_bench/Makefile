# Two benches for one lane of a slice, on Verilator. Work in a copy of this folder:
#
#   heddle rtl export rtl
#   make dpi REFERENCE=PREFIX/lib/heddle/reference
#   pip install cocotb PREFIX/lib/heddle/reference/*.whl && make cocotb
#
# PREFIX is where Heddle is installed, or its build folder.
RTL ?= rtl
REFERENCE ?= /usr/lib/heddle/reference

.PHONY: dpi cocotb
dpi:
	verilator --binary --top-module lane_bench --Mdir dpi_build -F $(RTL)/alu_slice.f \
	    $(REFERENCE)/heddle_reference_pkg.sv lane_bench.sv \
	    $(abspath $(REFERENCE))/libheddle_reference.so -LDFLAGS -Wl,-rpath,$(abspath $(REFERENCE))
	dpi_build/Vlane_bench

# Older versions of cocotb report a failure only in results.xml.
cocotb:
	$(MAKE) -f "$$(cocotb-config --makefiles)/Makefile.sim" SIM=verilator TOPLEVEL_LANG=verilog \
	    TOPLEVEL=alu_slice MODULE=lane_cocotb CUSTOM_COMPILE_DEPS="$(wildcard $(RTL)/rtl/*/*.sv)" \
	    EXTRA_ARGS="-GLanes=1 -F $(RTL)/alu_slice.f"
	grep -q '<testcase' results.xml && ! grep -q '<failure' results.xml
