package plena

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"

	"github.com/perfvet/perfvet/internal/text/textfile"
)

// A Simulation is what the simulator measured for one decoder layer.
type Simulation struct {
	Latency   float64 // in nanoseconds
	BytesRead int64   // from HBM
}

var (
	loggedLatency = regexp.MustCompile(`Simulation completed\.\s+Latency\s+(\S+?)\s*ns`)
	loggedBytes   = regexp.MustCompile(`Bytes read:\s*(\d(?:[,._]?\d)*)`)
)

// ReadSimulation finds the first run in the simulator's log, a file of at most 256 MiB.
func ReadSimulation(name string) (Simulation, error) {
	log, err := textfile.Read(name, maxListing)
	if err != nil {
		return Simulation{}, err
	}
	latency, read := loggedLatency.FindSubmatch(log), loggedBytes.FindSubmatch(log)
	if latency == nil {
		return Simulation{}, fmt.Errorf(`%s: no line like "Simulation completed. Latency 156099ns"`, name)
	}
	if read == nil {
		return Simulation{}, fmt.Errorf(`%s: no line like "Bytes read: 106496"`, name)
	}
	var sim Simulation
	if sim.Latency, err = strconv.ParseFloat(string(latency[1]), 64); err != nil {
		return Simulation{}, fmt.Errorf("%s: Latency is %.40q, want a plain number", name, latency[1])
	}
	if sim.BytesRead, err = strconv.ParseInt(string(read[1]), 10, 64); err != nil {
		return Simulation{}, fmt.Errorf("%s: Bytes read is %.40q, want a plain 64-bit integer", name, read[1])
	}
	if err := sim.check(); err != nil {
		return Simulation{}, fmt.Errorf("%s: %w", name, err)
	}
	return sim, nil
}

func (sim Simulation) check() error {
	return cmp.Or(positiveReal("latency", sim.Latency), positive(named{"bytes read", sim.BytesRead}))
}

// A Roofline places a simulated layer under a chip's limits at 1 GHz.
// Rates are in GFLOP/s and GB/s, and intensities in FLOPs per byte.
type Roofline struct {
	FLOPs     int64
	Intensity float64

	Achieved, Peak                   float64
	AchievedBandwidth, PeakBandwidth float64

	Ridge       float64 // the intensity at which the two limits meet
	MemoryBound bool    // Intensity < Ridge
	Ceiling     float64 // the most that the chip can do at Intensity
	Efficiency  float64 // Achieved as a percentage of Ceiling
}

// DecoderRoofline returns the roofline of one decoder layer over seq tokens.
func DecoderRoofline(hw Hardware, seq, hidden, intermediate int64, sim Simulation) (Roofline, error) {
	sizes := positive(named{"sequence length", seq}, named{"hidden size", hidden}, named{"intermediate size", intermediate})
	if err := cmp.Or(hw.check(forRoofline), sizes, sim.check()); err != nil {
		return Roofline{}, err
	}
	s, h, I := count(seq), count(hidden), count(intermediate)
	flops := sum(product(8, s, h, h), product(4, s, s, h), product(6, s, h, I), product(4, s, h))
	if flops.overflows() {
		return Roofline{}, fmt.Errorf("FLOPs of a layer: %w", ErrOverflow)
	}
	r := Roofline{
		FLOPs:             int64(flops),
		Intensity:         float64(flops) / float64(sim.BytesRead),
		Achieved:          float64(flops) / sim.Latency,
		Peak:              2 * float64(hw.MLEN),
		AchievedBandwidth: float64(sim.BytesRead) / sim.Latency,
		PeakBandwidth:     float64(hw.HBMWidth) / 8,
	}
	r.Ridge = r.Peak / r.PeakBandwidth
	r.MemoryBound = r.Intensity < r.Ridge
	r.Ceiling = min(r.Peak, r.Intensity*r.PeakBandwidth)
	r.Efficiency = 100 * r.Achieved / r.Ceiling
	return r, nil
}
