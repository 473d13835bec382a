// Calls of Windows that Node lacks. Bun runs this: win32.mjs <action> <path> [value]
import { dlopen, ptr, toArrayBuffer } from "bun:ffi";

const [action, path, value] = process.argv.slice(2);
const wide = (text) => Buffer.from(`${text}\0`, "utf16le");
const { symbols: kernel } = dlopen("kernel32.dll", {
  CreateFileW: { args: ["ptr", "u32", "u32", "ptr", "u32", "u32", "ptr"], returns: "i64" },
  GetFileAttributesW: { args: ["ptr"], returns: "u32" },
  SetFileAttributesW: { args: ["ptr", "u32"], returns: "i32" },
  lstrlenW: { args: ["ptr"], returns: "i32" },
});
const { symbols: security } = dlopen("advapi32.dll", {
  ConvertStringSecurityDescriptorToSecurityDescriptorW: { args: ["ptr", "u32", "ptr", "ptr"], returns: "i32" },
  ConvertSecurityDescriptorToStringSecurityDescriptorW: { args: ["ptr", "u32", "u32", "ptr", "ptr"], returns: "i32" },
  GetFileSecurityW: { args: ["ptr", "u32", "ptr", "u32", "ptr"], returns: "i32" },
  SetFileSecurityW: { args: ["ptr", "u32", "ptr"], returns: "i32" },
});
const [GENERIC_READ, OPEN_EXISTING, DACL, made] = [0x80000000, 3, 4, new BigUint64Array(1)];

function check(succeeded) {
  if (!succeeded) throw new Error(`${action} failed for ${path}`);
}

if (action === "hold") {
  check(kernel.CreateFileW(wide(path), GENERIC_READ, Number(value), null, OPEN_EXISTING, 0, null) !== -1n);
  console.log("=held");
  setTimeout(() => {}, 120_000);
} else if (action === "attributes") {
  if (value) check(kernel.SetFileAttributesW(wide(path), Number(value)));
  console.log(`=${kernel.GetFileAttributesW(wide(path))}`);
} else {
  if (value) {
    check(security.ConvertStringSecurityDescriptorToSecurityDescriptorW(wide(value), 1, made, null));
    check(security.SetFileSecurityW(wide(path), DACL, Number(made[0])));
  }
  const descriptor = Buffer.alloc(4096);
  check(security.GetFileSecurityW(wide(path), DACL, descriptor, descriptor.length, new Uint32Array(1)));
  check(security.ConvertSecurityDescriptorToStringSecurityDescriptorW(ptr(descriptor), 1, DACL, made, null));
  const text = Number(made[0]);
  console.log(`=${Buffer.from(toArrayBuffer(text, 0, 2 * kernel.lstrlenW(text))).toString("utf16le")}`);
}
