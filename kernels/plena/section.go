package plena

import "strings"

// A Section is a stage of a decoder layer in an assembly program.
type Section int

// The sections, in the order that a layer runs them.
const (
	Conv2D Section = iota
	DataLoading
	EmbeddingAdd
	RMSNorm1
	RoPE
	FlashAttention
	FFN
	LMHead
	RMSNorm2
	OtherSection
)

var sectionNames = [...]string{
	Conv2D: "conv2d", DataLoading: "data_loading", EmbeddingAdd: "embedding_add", RMSNorm1: "rms_norm_1",
	RoPE: "rope", FlashAttention: "flash_attention", FFN: "ffn", LMHead: "lm_head", RMSNorm2: "rms_norm_2",
	OtherSection: "other",
}

func (s Section) String() string { return sectionNames[s] }

// headings holds the text by which the compiler's comments announce each
// section. The first row that matches wins.
var headings = []struct {
	section Section
	texts   []string
}{
	{Conv2D, []string{"im2col", "linear_out", "W_2d"}},
	{DataLoading, []string{"Load_Batch"}},
	{EmbeddingAdd, []string{"VRAM Matrix Add", "embedding_add"}},
	{RMSNorm1, []string{"Normalize (rms)", "RMS Norm"}},
	{RoPE, []string{"RoPE"}},
	{FlashAttention, []string{"Online Softmax", "PV Multiply", "Final Scale O", "Load SubMatrix Row K", "Reset VRAM rows", "Reset MRAM"}},
	{LMHead, []string{"LM head", "lm_head", "vocab projection", "Vocab Projection"}},
	{FFN, []string{"FFN Generation", "FFN Gate", "FFN Upsize", "FFN Downsize"}},
}

// announced returns the section that a comment begins, with RMSNorm1 for either norm.
func announced(comment string) (Section, bool) {
	for _, h := range headings {
		for _, text := range h.texts {
			if strings.Contains(comment, text) {
				return h.section, true
			}
		}
	}
	return 0, false
}

// A Unit is the part of the chip that an instruction occupies.
type Unit int

// The units. An opcode starts with its unit's letter and an underscore.
const (
	Scalar Unit = iota
	Control
	HBM
	Vector
	Matrix
	OtherUnit
)

const unitLetters = "SCHVM"

// String returns the unit's letter, or "other".
func (u Unit) String() string {
	if u == OtherUnit {
		return "other"
	}
	return unitLetters[u : u+1]
}

func unitOf(opcode string) Unit {
	if len(opcode) >= 2 && opcode[1] == '_' {
		if i := strings.IndexByte(unitLetters, opcode[0]); i >= 0 {
			return Unit(i)
		}
	}
	return OtherUnit
}
