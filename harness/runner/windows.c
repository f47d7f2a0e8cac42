/* The runner's use of Windows x64: guarded pages, and unwinding from a fault as SEH does. */
#pragma GCC diagnostic ignored "-Warray-bounds" /* GCC 12 misreads mingw's NtCurrentTeb */

#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <string.h>
#include <windows.h>

#include "runner.h"

enum { GENERAL_WORDS = 8 };

static CONTEXT recovery;
static const struct call *current_call;
static struct fault *volatile current_fault;

size_t page_size(void)
{
    return 4096;
}

uint8_t *map_guarded(size_t size)
{
    uint8_t *all = VirtualAlloc(NULL, size + 2 * page_size(), MEM_RESERVE, PAGE_NOACCESS);
    if (!all || !VirtualAlloc(all + page_size(), size, MEM_COMMIT, PAGE_READWRITE))
        fail("out of memory");
    return all + page_size();
}

void unmap_guarded(uint8_t *start, size_t size)
{
    (void)size;
    VirtualFree(start - page_size(), 0, MEM_RELEASE);
}

void set_writable(uint8_t *start, size_t size, int writable)
{
    DWORD before = 0;
    if (!VirtualProtect(start, size, writable ? PAGE_READWRITE : PAGE_READONLY, &before))
        fail("cannot protect a page");
}

/* Exceptions are dispatched only within the thread's limits, so widen them to span both stacks. */
void adopt_stack(const uint8_t *start, size_t size)
{
    static NT_TIB usual;
    NT_TIB *thread = (NT_TIB *)NtCurrentTeb();
    if (!usual.StackBase)
        usual = *thread;
    const uint8_t *base = usual.StackBase, *limit = usual.StackLimit;
    thread->StackBase = (void *)(start && start + size > base ? start + size : base);
    thread->StackLimit = (void *)(start && start < limit ? start : limit);
}

static uint32_t unwind(CONTEXT frame)
{
    DWORD64 image = 0, establisher = 0;
    void *handler_data = NULL;
    RUNTIME_FUNCTION *function = RtlLookupFunctionEntry(frame.Rip, &image, NULL);
    if (!function)
        return LOST;
    RtlVirtualUnwind(0, image, frame.Rip, function, &frame, &handler_data, &establisher, NULL);
    if (frame.Rip != (uintptr_t)after_the_call || frame.Rsp != (uintptr_t)current_call->stack)
        return LOST;

    uintptr_t saved[SAVED_WORDS] = {frame.Rbx, frame.Rbp, frame.R12, frame.R13,
                                    frame.R14, frame.R15, frame.Rdi, frame.Rsi};
    memcpy(saved + GENERAL_WORDS, &frame.FltSave.XmmRegisters[6],
           sizeof *saved * (SAVED_WORDS - GENERAL_WORDS));
    uint32_t wrong = 0;
    for (size_t i = 0; i < SAVED_WORDS; i++)
        wrong |= (uint32_t)(saved[i] != canary(i)) << i;
    return wrong;
}

static LONG CALLBACK on_exception(EXCEPTION_POINTERS *exception)
{
    DWORD code = exception->ExceptionRecord->ExceptionCode;
    if (!current_fault || code != EXCEPTION_ACCESS_VIOLATION)
        fail(code == EXCEPTION_ILLEGAL_INSTRUCTION ? "illegal instruction" : "a fault");
    current_fault->stack_pointer = exception->ContextRecord->Rsp;
    current_fault->not_unwound = unwind(*exception->ContextRecord);
    current_fault = NULL;
    *exception->ContextRecord = recovery;
    return EXCEPTION_CONTINUE_EXECUTION;
}

void prepare_system(void)
{
    if (_setmode(_fileno(stdin), _O_BINARY) < 0 || _setmode(_fileno(stdout), _O_BINARY) < 0 ||
        !AddVectoredExceptionHandler(1, on_exception))
        fail("cannot prepare for faults");
}

int call_and_catch(struct call *call, struct fault *fault)
{
    current_call = call;
    current_fault = fault;
    RtlCaptureContext(&recovery); /* returns again after a fault */
    if (!current_fault)
        return 1;
    call_with_canaries(call);
    current_fault = NULL;
    return 0;
}
