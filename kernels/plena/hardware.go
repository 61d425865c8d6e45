package plena

import (
	"fmt"
	"slices"
	"strings"
)

// Hardware describes one chip. An estimate rejects it if a field that the
// estimate reads is not positive, if MLEN is not a multiple of BLEN, if
// VLEN < BLEN, or if HLEN > MLEN.
type Hardware struct {
	MLEN int64 // length of the matrix unit
	BLEN int64 // side of one of its blocks
	VLEN int64 // lanes of the vector unit
	HLEN int64 // the part of the matrix unit that one attention head gets

	VectorSRAMSize int64 // in vectors
	VectorPrefetch int64 // vectors that one prefetch brings
	HBMWidth       int64 // bits per cycle

	// Latencies, in cycles.
	VectorBasic, VectorAdd             int64
	ScalarBasic, ScalarExp, ScalarReci int64
}

// Analytic returns the full-size chip.
func Analytic() Hardware {
	hw := unitLatencies
	hw.MLEN, hw.BLEN, hw.VLEN, hw.HLEN = 2048, 128, 2048, 128
	hw.VectorSRAMSize, hw.VectorPrefetch, hw.HBMWidth = 65536, 16, 512
	return hw
}

// Behavior returns the small chip that the behavioural simulator runs.
func Behavior() Hardware {
	hw := unitLatencies
	hw.MLEN, hw.BLEN, hw.VLEN, hw.HLEN = 64, 4, 64, 16
	hw.VectorSRAMSize, hw.VectorPrefetch, hw.HBMWidth = 1024, 4, 512
	return hw
}

var unitLatencies = Hardware{VectorBasic: 1, VectorAdd: 1, ScalarBasic: 1, ScalarExp: 1, ScalarReci: 1}

// A use is a set of estimates, each of which reads only some of the settings.
type use uint8

const (
	forCycles use = 1 << iota
	forUtilisation
	forRoofline
	forProfile
	forGEMM
)

// A setting is a field of Hardware as a settings file names it.
type setting struct {
	table, key string
	value      *int64
	usedBy     use
}

func (hw *Hardware) settings() []setting {
	return []setting{
		{"CONFIG", "MLEN", &hw.MLEN, forCycles | forUtilisation | forRoofline | forProfile | forGEMM},
		{"CONFIG", "BLEN", &hw.BLEN, forCycles | forUtilisation | forGEMM},
		{"CONFIG", "VLEN", &hw.VLEN, forCycles | forUtilisation | forProfile},
		{"CONFIG", "HLEN", &hw.HLEN, forCycles},
		{"CONFIG", "VECTOR_SRAM_SIZE", &hw.VectorSRAMSize, forCycles},
		{"CONFIG", "HBM_V_Prefetch_Amount", &hw.VectorPrefetch, forCycles},
		{"CONFIG", "HBM_WIDTH", &hw.HBMWidth, forRoofline},
		{"LATENCY", "VECTOR_BASIC_CYCLES", &hw.VectorBasic, forCycles},
		{"LATENCY", "VECTOR_ADD_CYCLES", &hw.VectorAdd, forCycles},
		{"LATENCY", "SCALAR_FP_BASIC_CYCLES", &hw.ScalarBasic, forCycles},
		{"LATENCY", "SCALAR_FP_EXP_CYCLES", &hw.ScalarExp, forCycles},
		{"LATENCY", "SCALAR_FP_RECI_CYCLES", &hw.ScalarReci, forCycles},
	}
}

// Set changes the field that a settings file calls key, in any letter case,
// to a positive value.
func (hw *Hardware) Set(key string, value int64) error {
	all := hw.settings()
	i := slices.IndexFunc(all, func(s setting) bool { return strings.EqualFold(s.key, key) })
	if i < 0 {
		var keys []string
		for _, s := range all {
			keys = append(keys, s.key)
		}
		return fmt.Errorf("unknown setting %q, want one of %s", key, strings.Join(keys, ", "))
	}
	if err := positive(named{all[i].key, value}); err != nil {
		return err
	}
	*all[i].value = value
	return nil
}

// check reports what makes hw unfit for u. Fields that u does not read may be zero.
func (hw Hardware) check(u use) error {
	for _, s := range hw.settings() {
		if s.usedBy&u != 0 || *s.value != 0 {
			if err := positive(named{s.key, *s.value}); err != nil {
				return err
			}
		}
	}
	switch {
	case hw.BLEN > 0 && hw.MLEN%hw.BLEN != 0:
		return fmt.Errorf("MLEN (%d) is not a multiple of BLEN (%d)", hw.MLEN, hw.BLEN)
	case hw.VLEN > 0 && hw.VLEN < hw.BLEN:
		return fmt.Errorf("VLEN (%d) is less than BLEN (%d)", hw.VLEN, hw.BLEN)
	case hw.HLEN > hw.MLEN:
		return fmt.Errorf("HLEN (%d) is greater than MLEN (%d)", hw.HLEN, hw.MLEN)
	}
	return nil
}

// A named is an input with the name that an error gives it.
type named struct {
	name  string
	value int64
}

func positive(inputs ...named) error {
	for _, in := range inputs {
		if in.value <= 0 {
			return fmt.Errorf("%s is %d, want a positive integer", in.name, in.value)
		}
	}
	return nil
}
