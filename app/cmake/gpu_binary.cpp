// Copies the fat binary whose file is MP_GPU_BINARY into a plugin.
#ifndef MP_GPU_BINARY
#define MP_GPU_BINARY "kernels.fatbin"
#endif

asm(".pushsection .rodata\n"
    ".balign 16\n"
    ".globl mp_model_gpu_binary\n"
    ".hidden mp_model_gpu_binary\n"
    "mp_model_gpu_binary:\n"
    ".incbin \"" MP_GPU_BINARY
    "\"\n"
    ".popsection");
