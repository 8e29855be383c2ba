"""Wraps a few lines of PTX in a kernel, to run it or to read its code."""

import re
import struct

HEADER = ".version 6.4\n.target sm_75\n.address_size 64\n"
LANES = 32
WORD = 0xFFFFFFFF


def module(body, before="", directives="", registers=16):
    """In `body`, %t is the thread and %out points at its `words` results."""
    return f"""{HEADER}{before}
.visible .entry k(.param .u64 out, .param .u32 words) {directives}
{{
  .reg .b32 %t, %words, %r<{registers}>;
  .reg .b64 %out, %d<8>;
  .reg .f32 %f<8>;
  .reg .pred %p<16>;
  mov.u32 %t, %tid.x;
  ld.param.u64 %out, [out];
  ld.param.u32 %words, [words];
  mul.lo.u32 %words, %words, %t;
  mul.wide.u32 %d0, %words, 4;
  add.u64 %out, %out, %d0;
{body}
  ret;
}}
"""


class KernelBench:
    def __init__(self, heddle, folder):
        self.heddle, self.folder = heddle, folder

    def launch(self, text, *options, words=1, name="k.ptx", threads=LANES, mode="fast", **how):
        if text is not None:
            (self.folder / name).write_text(text)
        shape = ("--mode", mode, "--grid", 1, "--block", threads)
        arguments = ("--arg", f"out:out.bin:{4 * words * threads}", "--arg", f"u32:{words}")
        return self.heddle("run", name, *shape, *arguments, *options, **how)

    def run(self, text, *options, words=1, **how):
        """Each thread's results."""
        self.launch(text, *options, words=words, **how)
        rows = struct.iter_unpack(f"<{words}I", (self.folder / "out.bin").read_bytes())
        return [row if words > 1 else row[0] for row in rows]

    def listing(self, text, *options):
        (self.folder / "k.ptx").write_text(text)
        self.messages = self.heddle("as", "k.ptx", "-o", "k.hbin", *options).stderr
        return self.heddle("dis", "k.hbin").stdout

    def code(self, text, *options):
        """The instructions, without labels and lines."""
        found = re.findall(
            r"^(?:L\d+:)? +(.*?) *(?:\.loc .*)?$", self.listing(text, *options), re.MULTILINE
        )
        return "\n".join(found)

    def setting(self, name, text, *options):
        found = re.search(rf"^\.{name} (\d+)", self.listing(text, *options), re.MULTILINE)
        return int(found[1]) if found else 0
