/* The functions of NVRTC and nvJitLink that lead to machine code. The loader makes the symbol NAME
 * stand for a heddle_detour, which jumps to __cudaJit_NAME in jit_output.cpp. */
#pragma once

static const char* const kHeddleDetours[] = {"nvrtcGetCUBINSize",
                                             "nvrtcGetCUBIN",
                                             "nvJitLinkCreate",
                                             "nvJitLinkDestroy",
                                             "nvJitLinkAddData",
                                             "nvJitLinkAddFile",
                                             "nvJitLinkGetLinkedCubinSize",
                                             "nvJitLinkGetLinkedCubin"};

struct heddle_detour {
  unsigned char jump[16];
  void* original;
};
