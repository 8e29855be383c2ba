/* The chip's PCI configuration space: a type 0 header and four capabilities. Plain C. */
#pragma once

/* Not assigned by the PCI-SIG. The vendor is the one that QEMU's own test devices use. */
#define HEDDLE_PCI_VENDOR 0x1234u
#define HEDDLE_PCI_DEVICE 0x4844u
#define HEDDLE_PCI_CLASS 0x030200u /* 3D controller */

#define HEDDLE_PCI_CONFIG_BYTES 4096u /* with no extended capability */
#define HEDDLE_PCI_ID 0x00u
#define HEDDLE_PCI_COMMAND 0x04u
#define HEDDLE_PCI_COMMAND_MEMORY (1u << 1)
#define HEDDLE_PCI_COMMAND_MASTER (1u << 2)
#define HEDDLE_PCI_COMMAND_INTX_DISABLE (1u << 10)
#define HEDDLE_PCI_STATUS_INTERRUPT (1u << 19) /* in the word of COMMAND */
#define HEDDLE_PCI_STATUS_CAPABILITIES (1u << 20)
#define HEDDLE_PCI_REVISION_AND_CLASS 0x08u
#define HEDDLE_PCI_BAR0 0x10u
#define HEDDLE_PCI_BAR1 0x14u
#define HEDDLE_PCI_SUBSYSTEM 0x2cu
#define HEDDLE_PCI_CAPABILITIES 0x34u
#define HEDDLE_PCI_INTERRUPT_LINE 0x3cu

#define HEDDLE_PCI_MSI 0x40u
#define HEDDLE_PCI_MSI_ENABLE (1u << 16)
#define HEDDLE_PCI_MSI_ADDRESS_LOW 0x44u
#define HEDDLE_PCI_MSI_ADDRESS_HIGH 0x48u
#define HEDDLE_PCI_MSI_DATA 0x4cu

#define HEDDLE_PCI_POWER 0x50u
#define HEDDLE_PCI_POWER_STATE 0x54u
#define HEDDLE_PCI_POWER_D0 0u
#define HEDDLE_PCI_POWER_D3HOT 3u
#define HEDDLE_PCI_POWER_RECOVERY_NS 10000000u /* after either change */

#define HEDDLE_PCI_MSIX 0x58u
#define HEDDLE_PCI_MSIX_MASK_ALL (1u << 30)
#define HEDDLE_PCI_MSIX_ENABLE (1u << 31)
#define HEDDLE_PCI_MSIX_TABLE 0x5cu
#define HEDDLE_PCI_MSIX_PENDING 0x60u

#define HEDDLE_PCI_EXPRESS 0x70u
#define HEDDLE_PCI_DEVICE_CAPABILITIES 0x74u
#define HEDDLE_PCI_DEVICE_CONTROL 0x78u
#define HEDDLE_PCI_DEVICE_MAX_PAYLOAD (7u << 5)
#define HEDDLE_PCI_DEVICE_RESET (1u << 15)               /* function-level reset */
#define HEDDLE_PCI_DEVICE_UNSUPPORTED_REQUEST (1u << 19) /* writing 1 clears it */
#define HEDDLE_PCI_RESET_RECOVERY_NS 100000000u
#define HEDDLE_PCI_LINK_CAPABILITIES 0x7cu
#define HEDDLE_PCI_LINK_CONTROL 0x80u /* with the link's status in its upper half */
#define HEDDLE_PCI_LINK_CAPABILITIES_2 0x9cu
#define HEDDLE_PCI_LINK_CONTROL_2 0xa0u

enum heddle_space { HEDDLE_SPACE_CONFIG, HEDDLE_SPACE_BAR0, HEDDLE_SPACE_BAR1 };

enum heddle_wake {
  HEDDLE_WAKE_INTERRUPT, /* The chip asks for attention. */
  HEDDLE_WAKE_BUSY,      /* The time ran out, and the chip still has work. */
  HEDDLE_WAKE_IDLE,      /* Nothing will happen until the host acts. */
};
