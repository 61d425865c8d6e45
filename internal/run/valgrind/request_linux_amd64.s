#include "textflag.h"

// func request(code uintptr, arg unsafe.Pointer)
// Valgrind reads six words at AX, so the arguments are copied to the frame.
TEXT ·request(SB), NOSPLIT, $48-16
	MOVQ  code+0(FP), AX
	MOVQ  AX, 0(SP)
	MOVQ  arg+8(FP), AX
	MOVQ  AX, 8(SP)
	MOVQ  SP, AX
	ROLQ  $3, DI
	ROLQ  $13, DI
	ROLQ  $61, DI
	ROLQ  $51, DI
	XCHGQ BX, BX
	RET
