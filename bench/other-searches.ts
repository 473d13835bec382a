// Searches of the same kinds as those in `QUERIES`. Nothing is tuned on them, so that they show what carries over.
export const OTHER_SEARCHES = [
  // Names
  { pattern: "NETIF_F_HW_TLS_RX" },
  { pattern: "xfs_trans_commit" },
  { pattern: "struct clk_ops" },
  { pattern: "down_read|down_write" },
  // Short words
  { pattern: "TODO" },
  { pattern: "TSO" },
  { pattern: "PLL" },
  { pattern: "nat", word: true },
  { pattern: "gro", word: true },
  // Common words
  { pattern: "copy_to_user" },
  { pattern: "return -EACCES;" },
  { pattern: "goto unlock;" },
  { pattern: "null pointer", ignoreCase: true },
  { pattern: "buffer overflow", ignoreCase: true },
  // Two literals with a gap
  { pattern: "phy.*hang" },
  { pattern: "cpu.*stuck" },
  { pattern: "vmalloc\\(.*sizeof" },
  { pattern: "static int \\w+_open\\(" },
  { pattern: "import\\s+os" },
  // Anchored patterns
  { pattern: "^#include\\s+<drm/\\w+" },
  { pattern: "^#define\\s+MIN_\\w+" },
  { pattern: "^EXPORT_SYMBOL\\(pci_" },
  { pattern: "^typedef.*_t;$" },
  // Classes with no literal
  { pattern: "\\b\\d{2}:\\d{2}:\\d{2}\\b" },
  { pattern: "\\b[A-Z]{4}\\d{4}\\b" },
  { pattern: "\\b[0-9a-f]{32}\\b" },
];
