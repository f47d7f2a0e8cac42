/* trace PROGRAM: call the entry point of a static ARM program in Unicorn, and exit with its result.
 *
 * Standard output gets two 32-bit words for each event: an address, and what happened there. The
 * instructions of a block follow from its address and size, so blocks stand for them. */
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <unicorn/unicorn.h>

enum { BLOCK = 1 << 24, LOAD = 2 << 24, STORE = 3 << 24 };
enum { MEMORY = 1 << 28, RETURN_ADDRESS = MEMORY - 4096, BROKEN = 4, BUFFERED = 1 << 16 };

static uint32_t events[BUFFERED];
static size_t event_words;

static void require(int condition, const char *what)
{
    if (!condition) {
        (void)fprintf(stderr, "trace: %s\n", what);
        exit(BROKEN);
    }
}

static void check(uc_err error)
{
    require(error == UC_ERR_OK, uc_strerror(error));
}

static void flush(void)
{
    require(fwrite(events, sizeof *events, event_words, stdout) == event_words, "cannot write");
    event_words = 0;
}

static void record(uint64_t address, uint32_t what)
{
    events[event_words++] = (uint32_t)address;
    events[event_words++] = what;
    if (event_words == BUFFERED) {
        flush();
    }
}

static void on_block(uc_engine *uc, uint64_t address, uint32_t size, void *unused)
{
    (void)uc, (void)unused;
    record(address, BLOCK | size);
}

/* For a memory hook, Unicorn 2.1 stores the state of a Thumb IT block, and then never clears it. */
static void forget_it_state(uc_engine *uc)
{
    const uint32_t it_bits = 0x0600fc00;
    uint32_t cpsr = 0;
    check(uc_reg_read(uc, UC_ARM_REG_CPSR, &cpsr));
    if (cpsr & it_bits) {
        cpsr &= ~it_bits;
        check(uc_reg_write(uc, UC_ARM_REG_CPSR, &cpsr));
    }
}

static void on_access(uc_engine *uc, uc_mem_type type, uint64_t address, int size, int64_t value,
                      void *wide)
{
    (void)value;
    if (!*(const int *)wide) {
        forget_it_state(uc);
    }
    record(address, (type == UC_MEM_WRITE ? STORE : LOAD) | (uint32_t)size);
}

/* A field of either class of ELF header. */
#define FIELD(type, header, name) \
    (wide ? ((const Elf64_##type *)(header))->name : ((const Elf32_##type *)(header))->name)

static uint64_t load(uc_engine *uc, const unsigned char *file, int wide)
{
    for (size_t i = 0; i < FIELD(Ehdr, file, e_phnum); i++) {
        const void *segment =
            file + FIELD(Ehdr, file, e_phoff) + i * FIELD(Ehdr, file, e_phentsize);
        if (FIELD(Phdr, segment, p_type) == PT_LOAD) {
            check(uc_mem_write(uc, FIELD(Phdr, segment, p_vaddr),
                               file + FIELD(Phdr, segment, p_offset),
                               FIELD(Phdr, segment, p_filesz)));
        }
    }
    return FIELD(Ehdr, file, e_entry);
}

static void set(uc_engine *uc, int name, uint64_t value)
{
    check(uc_reg_write(uc, name, &value));
}

int main(int argc, char **argv)
{
    static _Alignas(8) unsigned char file[1 << 26];
    FILE *stream = argc == 2 ? fopen(argv[1], "rb") : NULL;
    require(stream && fread(file, 1, sizeof file, stream) > sizeof(Elf64_Ehdr) && feof(stream),
            "cannot read the program");
    (void)fclose(stream);

    int wide = file[EI_CLASS] == ELFCLASS64;
    uc_engine *uc = NULL;
    uc_hook hook = 0;
    uint64_t result = 0;
    uint64_t pc = 0;
    check(uc_open(wide ? UC_ARCH_ARM64 : UC_ARCH_ARM, UC_MODE_ARM, &uc));
    check(uc_mem_map(uc, 0, MEMORY, UC_PROT_ALL));
    set(uc, wide ? UC_ARM64_REG_SP : UC_ARM_REG_SP, RETURN_ADDRESS - 4096);
    set(uc, wide ? UC_ARM64_REG_LR : UC_ARM_REG_LR, RETURN_ADDRESS);
    /* Switch the vector unit on. */
    if (wide) {
        set(uc, UC_ARM64_REG_CPACR_EL1, 3U << 20);
    } else {
        set(uc, UC_ARM_REG_FPEXC, 1U << 30);
    }
    check(uc_hook_add(uc, &hook, UC_HOOK_BLOCK, (void *)on_block, NULL, 1, 0));
    check(uc_hook_add(uc, &hook, UC_HOOK_MEM_READ | UC_HOOK_MEM_WRITE, (void *)on_access, &wide, 1,
                      0));
    check(uc_emu_start(uc, load(uc, file, wide), RETURN_ADDRESS, 0, 0));
    flush();
    check(uc_reg_read(uc, wide ? UC_ARM64_REG_PC : UC_ARM_REG_PC, &pc));
    require(pc == RETURN_ADDRESS, "the program stopped early");
    check(uc_reg_read(uc, wide ? UC_ARM64_REG_X0 : UC_ARM_REG_R0, &result));
    return (int)result;
}
