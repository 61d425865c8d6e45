// Package plena is an analytic performance model of PLENA, an accelerator for
// transformer inference with a systolic matrix unit and a vector unit.
//
// It estimates cycles for LLaMA and LLaDA models ([EstimateLLaMA],
// [EstimateLLaDA]) and for single products ([CubicGEMM], [ArrayGEMM]), how
// much of the matrix unit a model uses ([EstimateUtilisation]), where a
// simulated layer sits under the roofline ([DecoderRoofline]), and what an
// assembly program costs ([ProfileAssembly]). Everything is in closed form, so
// no estimate takes longer for a larger workload.
//
// The formulas are those of github.com/AICrossSim/PLENA_Simulator and give
// its figures exactly, so its oddities are kept. Comments mark each one, and
// docs/kernels/plena.md lists them.
package plena
