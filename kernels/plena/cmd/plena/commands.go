package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"strconv"

	"github.com/perfvet/perfvet/kernels/plena"
)

func llama(flags *flag.FlagSet) action {
	s, load := cycleFlags(flags, "llama-3.1-8b")
	flags.Int64Var(&s.work.Output, "output", s.work.Output, "`tokens` to generate for each sequence")
	return func(w io.Writer, _ []string) error {
		if err := load(); err != nil {
			return err
		}
		e, err := plena.EstimateLLaMA(s.hw, s.model, s.work)
		if err != nil {
			return err
		}
		return show(w, s, layerTable([]string{"prefill", "first decode"}, e.PrefillLayer, e.FirstDecodeLayer), table{
			{"prefill cycles", whole(e.PrefillCycles)},
			{fmt.Sprintf("decode cycles, %d tokens", s.work.Output), whole(e.DecodeCycles)},
			{"seconds to first token", figure(e.TTFT)},
			{"tokens per second", figure(e.TokensPerSecond)},
		})
	}
}

func llada(flags *flag.FlagSet) action {
	s, load := cycleFlags(flags, "llada-8b")
	flags.Int64Var(&s.work.Steps, "steps", s.work.Steps, "number of denoising `steps`")
	return func(w io.Writer, _ []string) error {
		if err := load(); err != nil {
			return err
		}
		e, err := plena.EstimateLLaDA(s.hw, s.model, s.work)
		if err != nil {
			return err
		}
		return show(w, s, layerTable([]string{"step"}, e.Layer), table{
			{"cycles per step", whole(e.StepCycles)},
			{fmt.Sprintf("seconds, %d steps", s.work.Steps), figure(e.Seconds)},
			{"tokens per second", figure(e.TokensPerSecond)},
		})
	}
}

func utilisation(flags *flag.FlagSet) action {
	s, load := subjectFlags(flags, "llama-3.1-8b", (*plena.Settings).ForUtilisation)
	return func(w io.Writer, _ []string) error {
		if err := load(); err != nil {
			return err
		}
		u, err := plena.EstimateUtilisation(s.hw, s.model, s.work.Batch, s.work.Input)
		if err != nil {
			return err
		}
		row := func(part string, u plena.Usage) []string {
			return []string{part, fmt.Sprintf("%.1f", u.Attainable), fmt.Sprintf("%.1f", u.Theoretical), percent(u.Ratio())}
		}
		return show(w, s, table{
			{"part", "attainable", "theoretical", "utilisation"},
			row("prefill attention", u.PrefillAttention),
			row("prefill ffn", u.PrefillFFN),
			row("decode attention", u.DecodeAttention),
			row("decode ffn", u.DecodeFFN),
			row("overall", u.Overall()),
		})
	}
}

func gemm(flags *flag.FlagSet) action {
	hardware := hardwareFlags(flags, "analytic", (*plena.Settings).ForCycles)
	return func(w io.Writer, operands []string) error {
		hw, err := hardware()
		if err != nil {
			return err
		}
		var size [3]int64
		for i, name := range []string{"M", "K", "N"} {
			if size[i], err = strconv.ParseInt(operands[i], 10, 64); err != nil {
				return fmt.Errorf("%s is %q, want a positive 64-bit integer", name, operands[i])
			}
		}
		array, rtl, err := plena.ArrayGEMM(hw, size[0], size[1], size[2])
		if err != nil {
			return err
		}
		cubic, err := plena.CubicGEMM(hw.BLEN, size[0], size[1], size[2])
		if err != nil {
			return err
		}
		if hw.BLEN != 4 {
			warn("the RTL estimate takes its first tile from a measurement at BLEN 4")
		}
		return show(w, table{
			{fmt.Sprintf("MLEN %d, BLEN %d", hw.MLEN, hw.BLEN), "tiles", "cycles"},
			{"cubic tiling", whole(cubic.Tiles), whole(cubic.Cycles)},
			{"array tiling", whole(array.Tiles), whole(array.Cycles)},
			{"array tiling, RTL estimate", whole(array.Tiles), whole(rtl)},
		})
	}
}

func profile(flags *flag.FlagSet) action {
	hardware := simulatedFlags(flags, (*plena.Settings).ForProfile)
	return func(w io.Writer, operands []string) error {
		hw, err := hardware()
		if err != nil {
			return err
		}
		p, err := plena.ProfileAssembly(hw, operands[0])
		if err != nil {
			return err
		}
		if p.Total.Instructions == 0 {
			return fmt.Errorf("%s: no instructions", operands[0])
		}
		for _, message := range p.Warnings {
			warn(message)
		}

		share := func(part, all int64) string { return percent(float64(part) / float64(all)) }
		sections := table{{"section", "instructions", "", "cycles", ""}}
		for _, c := range p.Sections {
			sections.add(c.Name,
				whole(c.Instructions), share(c.Instructions, p.Total.Instructions), whole(c.Cycles), share(c.Cycles, p.Total.Cycles))
		}
		sections.add("total", whole(p.Total.Instructions), "", whole(p.Total.Cycles))
		units := table{{"type", "instructions"}}
		for _, c := range p.Types {
			units.add(c.Name, whole(c.Instructions), share(c.Instructions, p.Total.Instructions))
		}
		return show(w, sections, units)
	}
}

func roofline(flags *flag.FlagSet) action {
	hardware := simulatedFlags(flags, (*plena.Settings).ForRoofline)
	seq := flags.Int64("seq", 64, "`tokens` that the layer ran on")
	hidden := flags.Int64("hidden", 64, "the layer's hidden `size`")
	intermediate := flags.Int64("intermediate", 128, "the layer's intermediate `size`")
	log := flags.String("log", "", "read latency and bytes from the simulator's log `file`")
	var sim plena.Simulation
	flags.Float64Var(&sim.Latency, "latency", 0, "the layer's latency in `nanoseconds`")
	flags.Int64Var(&sim.BytesRead, "bytes", 0, "`bytes` that the layer read from HBM")
	return func(w io.Writer, _ []string) error {
		hw, err := hardware()
		if err != nil {
			return err
		}
		if given := sim != (plena.Simulation{}); given == (*log != "") {
			return errors.New("give either -log, or -latency and -bytes")
		} else if !given {
			if sim, err = plena.ReadSimulation(*log); err != nil {
				return err
			}
		}
		r, err := plena.DecoderRoofline(hw, *seq, *hidden, *intermediate, sim)
		if err != nil {
			return err
		}
		if r.Efficiency > 100 {
			warn("the run is above the ceiling, so the chip or the layer's sizes are not those that were simulated")
		}
		bound := "compute"
		if r.MemoryBound {
			bound = "memory"
		}
		return show(w, table{
			{"", "achieved", "peak"},
			{"GFLOP/s", figure(r.Achieved), figure(r.Peak)},
			{"GB/s", figure(r.AchievedBandwidth), figure(r.PeakBandwidth)},
		}, table{
			{"FLOPs", whole(r.FLOPs)},
			{"FLOPs per byte", figure(r.Intensity)},
			{"ridge, FLOPs per byte", figure(r.Ridge)},
			{"bound by", bound},
			{"ceiling, GFLOP/s", figure(r.Ceiling)},
			{"efficiency", percent(r.Efficiency / 100)},
		})
	}
}
