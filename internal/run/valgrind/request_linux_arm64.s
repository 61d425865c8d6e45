#include "textflag.h"

// func request(code uintptr, arg unsafe.Pointer)
// Valgrind reads six words at R4, so the arguments are copied to the frame.
TEXT ·request(SB), NOSPLIT, $48-16
	MOVD code+0(FP), R0
	MOVD R0, 8(RSP)
	MOVD arg+8(FP), R0
	MOVD R0, 16(RSP)
	ADD  $8, RSP, R4
	ROR  $3, R12
	ROR  $13, R12
	ROR  $51, R12
	ROR  $61, R12
	ORR  R10, R10
	RET
