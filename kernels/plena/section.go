package plena

import "strings"

// A section is a stage of a decoder layer in an assembly program.
type section int

// The sections, in the order that a layer runs them.
const (
	conv2D section = iota
	dataLoading
	embeddingAdd
	rmsNorm1
	rope
	flashAttention
	feedForward
	lmHead
	rmsNorm2
	otherSection
)

var sectionNames = [...]string{
	conv2D: "conv2d", dataLoading: "data_loading", embeddingAdd: "embedding_add", rmsNorm1: "rms_norm_1",
	rope: "rope", flashAttention: "flash_attention", feedForward: "ffn", lmHead: "lm_head", rmsNorm2: "rms_norm_2",
	otherSection: "other",
}

// headings holds the text by which the compiler's comments announce each
// section. The first row that matches wins.
var headings = []struct {
	section section
	texts   []string
}{
	{conv2D, []string{"im2col", "linear_out", "W_2d"}},
	{dataLoading, []string{"Load_Batch"}},
	{embeddingAdd, []string{"VRAM Matrix Add", "embedding_add"}},
	{rmsNorm1, []string{"Normalize (rms)", "RMS Norm"}},
	{rope, []string{"RoPE"}},
	{flashAttention, []string{"Online Softmax", "PV Multiply", "Final Scale O", "Load SubMatrix Row K", "Reset VRAM rows", "Reset MRAM"}},
	{lmHead, []string{"LM head", "lm_head", "vocab projection", "Vocab Projection"}},
	{feedForward, []string{"FFN Generation", "FFN Gate", "FFN Upsize", "FFN Downsize"}},
}

// announced returns the section that a comment begins, with rmsNorm1 for either norm.
func announced(comment string) (section, bool) {
	for _, h := range headings {
		for _, text := range h.texts {
			if strings.Contains(comment, text) {
				return h.section, true
			}
		}
	}
	return 0, false
}

// A unit is the part of the chip that an instruction occupies.
type unit int

// The units. An opcode starts with its unit's letter and an underscore.
const (
	scalarUnit unit = iota
	controlUnit
	hbmUnit
	vectorUnit
	matrixUnit
	otherUnit
)

const unitLetters = "SCHVM"

var unitNames = append(strings.Split(unitLetters, ""), "other")

func unitOf(opcode string) unit {
	if len(opcode) >= 2 && opcode[1] == '_' {
		if i := strings.IndexByte(unitLetters, opcode[0]); i >= 0 {
			return unit(i)
		}
	}
	return otherUnit
}
