/* Preloaded, it stands for a system that lets no memory become executable, as systemd's
 * MemoryDenyWriteExecute does. */
#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int mprotect(void* addr, size_t len, int prot) {
    if ((prot & PROT_EXEC) != 0) {
        errno = EPERM;
        return -1;
    }
    return (int)syscall(SYS_mprotect, addr, len, prot);
}
