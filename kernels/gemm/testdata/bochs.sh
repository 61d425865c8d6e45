#!/bin/bash
# Runs this package's tests on an emulated Skylake-X, for machines that lack
# AVX-512. It shows that the kernel is right, and nothing of its speed.
#
#	apt-get install bochs bochs-term bochsbios vgabios isolinux syslinux-common genisoimage cpio
#	kernels/gemm/testdata/bochs.sh VMLINUZ
#
# VMLINUZ is any x86-64 Linux kernel image. The test binary is its only process.
set -euo pipefail

vmlinuz=$(realpath "${1:?usage: bochs.sh VMLINUZ}")
tests='(Ragged|Edge|Large|Threads|MulVec|Infinity|Concurrent|Spin|Example)/avx512'
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

CGO_ENABLED=0 GOOS=linux GOARCH=amd64 go test -C "$(dirname "$0")/.." -c -o "$work/init"
cd "$work"
mkdir cd
echo init | cpio --quiet -o -H newc >cd/initrd
cp "$vmlinuz" cd/vmlinuz
cp /usr/lib/ISOLINUX/isolinux.bin /usr/lib/syslinux/modules/bios/ldlinux.c32 cd/
# Linux turns AVX off when it sees the size that Bochs gives for compacted state,
# so that format (CPUID features 321 and 323) is hidden from it.
cat >cd/isolinux.cfg <<EOF
default vmlinuz initrd=initrd console=ttyS0,115200 quiet mitigations=off clearcpuid=321,323 panic=-1 reboot=t -- -test.v -test.run=$tests
EOF
genisoimage -quiet -o cd.iso -b isolinux.bin -no-emul-boot -boot-load-size 4 -boot-info-table cd

# When the tests exit, Linux panics and resets by a triple fault, which ends Bochs.
cat >bochsrc <<EOF
cpu: model=corei7_skylake_x, ips=200000000, reset_on_triple_fault=0
megs: 512
ata0-master: type=cdrom, path=cd.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=console
display_library: term
speaker: enabled=0
sound: driver=dummy
panic: action=fatal
log: log
EOF
printf 'continue\nquit\n' >commands
TERM=dumb timeout 30m bochs -q -f bochsrc -rc commands </dev/null >screen 2>&1 || true

cat console || cat screen
# The panic can cut the last lines short, but it gives the exit status.
grep -q -e '--- PASS: TestRaggedSizes/avx512' console && grep -q 'exitcode=0x00000000' console
