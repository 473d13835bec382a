"""Prints, for each folder in the argument, all that the promise covers: names, content, modes, owners and attributes."""
import fcntl, json, os, stat, sys


def flags(path):
    with open(path) as file:
        try:
            return fcntl.ioctl(file, 0x80086601, bytes(8)).hex()
        except OSError:
            return None


def describe(path):
    status = os.lstat(path)
    facts = [status.st_mode, status.st_uid, status.st_gid, status.st_nlink]
    if stat.S_ISREG(status.st_mode):
        facts += [open(path, "rb").read().hex(), flags(path), os.listxattr(path)]
    if stat.S_ISDIR(status.st_mode):
        facts += [{name: describe(f"{path}/{name}") for name in sorted(os.listdir(path))}]
    return facts


print(json.dumps({name: repr(describe(f"{sys.argv[1]}/{name}")) for name in os.listdir(sys.argv[1])}))
