package rehearse

import (
	"bufio"
	"bytes"
	"context"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/binary"
	"encoding/csv"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"go/types"
	"hash/crc32"
	"hash/fnv"
	"io"
	"math"
	"math/bits"
	"math/rand"
	"net/url"
	"reflect"
	"regexp"
	"runtime"
	"sort"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	"unicode"
	"unicode/utf8"
)

// nativeFuncs are the real functions that a rehearsal may call. Neither they
// nor the methods of their results may touch anything but their arguments.
var nativeFuncs = byName(
	bufio.NewReader, bufio.NewScanner, bufio.NewWriter, bufio.ScanLines, bufio.ScanWords,
	bytes.Clone, bytes.Compare, bytes.Contains, bytes.Count, bytes.Cut, bytes.CutPrefix, bytes.CutSuffix,
	bytes.Equal, bytes.EqualFold, bytes.Fields, bytes.HasPrefix, bytes.HasSuffix, bytes.Index, bytes.IndexAny,
	bytes.IndexByte, bytes.Join, bytes.LastIndex, bytes.LastIndexByte, bytes.Lines, bytes.NewBuffer,
	bytes.NewBufferString, bytes.NewReader, bytes.Repeat, bytes.ReplaceAll, bytes.Split, bytes.SplitN,
	bytes.SplitSeq, bytes.ToLower, bytes.ToUpper, bytes.Trim, bytes.TrimLeft, bytes.TrimPrefix, bytes.TrimRight,
	bytes.TrimSpace, bytes.TrimSuffix,
	md5.Sum, sha1.Sum, sha256.New, sha256.Sum256, sha512.Sum512, crc32.ChecksumIEEE, fnv.New32a, fnv.New64a,
	binary.AppendUvarint, binary.AppendVarint, binary.PutUvarint, binary.PutVarint, binary.Uvarint, binary.Varint,
	hex.Decode, hex.DecodeString, hex.Encode, hex.EncodeToString, json.NewDecoder, json.Valid, csv.NewReader,
	context.Background, context.TODO, context.WithCancel,
	errors.Is, errors.New,
	fmt.Appendf, fmt.Errorf, fmt.Fprint, fmt.Fprintf, fmt.Fprintln, fmt.Sprint, fmt.Sprintf, fmt.Sprintln,
	io.Copy, io.NopCloser, io.ReadAll, io.ReadFull, io.WriteString,
	math.Abs, math.Ceil, math.Cos, math.Exp, math.Float32bits, math.Float32frombits, math.Float64bits,
	math.Float64frombits, math.Floor, math.Hypot, math.Inf, math.IsInf, math.IsNaN, math.Log, math.Log2, math.Max,
	math.Min, math.Mod, math.NaN, math.Pow, math.Round, math.Sin, math.Sqrt,
	bits.LeadingZeros64, bits.Len, bits.Len32, bits.Len64, bits.OnesCount32, bits.OnesCount64, bits.RotateLeft32,
	bits.RotateLeft64, bits.TrailingZeros32, bits.TrailingZeros64,
	rand.New, rand.NewSource,
	regexp.Compile, regexp.MatchString, regexp.MustCompile, regexp.QuoteMeta,
	sort.Search, sort.SearchInts, sort.SearchStrings,
	strconv.AppendInt, strconv.AppendQuote, strconv.Atoi, strconv.FormatFloat, strconv.FormatInt, strconv.FormatUint,
	strconv.Itoa, strconv.ParseBool, strconv.ParseFloat, strconv.ParseInt, strconv.ParseUint, strconv.Quote,
	strconv.Unquote,
	strings.Clone, strings.Compare, strings.Contains, strings.ContainsAny, strings.ContainsRune, strings.Count,
	strings.Cut, strings.CutPrefix, strings.CutSuffix, strings.EqualFold, strings.Fields, strings.FieldsFunc,
	strings.FieldsSeq, strings.HasPrefix, strings.HasSuffix, strings.Index, strings.IndexAny, strings.IndexByte,
	strings.IndexFunc, strings.IndexRune, strings.Join, strings.LastIndex, strings.LastIndexByte, strings.Lines,
	strings.Map, strings.NewReader, strings.Repeat, strings.Replace, strings.ReplaceAll, strings.Split,
	strings.SplitN, strings.SplitSeq, strings.ToLower, strings.ToTitle, strings.ToUpper, strings.Trim,
	strings.TrimLeft, strings.TrimPrefix, strings.TrimRight, strings.TrimSpace, strings.TrimSuffix,
	time.ParseDuration, url.PathUnescape, url.QueryEscape, url.QueryUnescape,
	unicode.IsDigit, unicode.IsLetter, unicode.IsLower, unicode.IsSpace, unicode.IsUpper, unicode.ToLower, unicode.ToUpper,
	utf8.AppendRune, utf8.DecodeRune, utf8.DecodeRuneInString, utf8.RuneCountInString, utf8.Valid, utf8.ValidString,
)

func byName(funcs ...any) map[string]reflect.Value {
	named := map[string]reflect.Value{}
	for _, fn := range funcs {
		v := reflect.ValueOf(fn)
		named[runtime.FuncForPC(v.Pointer()).Name()] = v
	}
	return named
}

func (m *machine) nativeFunc(name string) reflect.Value {
	// The shared generator becomes a seeded one.
	if method, ok := strings.CutPrefix(strings.Replace(name, "/v2.", ".", 1), "math/rand."); ok {
		if fn := reflect.ValueOf(m.rand).MethodByName(strings.Replace(method, "IntN", "Intn", 1)); fn.IsValid() {
			return fn
		}
	}
	return nativeFuncs[name]
}

// nativeVars point to the standard variables that a rehearsal may read.
var nativeVars = map[string]any{
	"io.Discard":                     &io.Discard,
	"io.EOF":                         &io.EOF,
	"io.ErrShortBuffer":              &io.ErrShortBuffer,
	"io.ErrShortWrite":               &io.ErrShortWrite,
	"io.ErrUnexpectedEOF":            &io.ErrUnexpectedEOF,
	"encoding/base64.RawStdEncoding": &base64.RawStdEncoding,
	"encoding/base64.RawURLEncoding": &base64.RawURLEncoding,
	"encoding/base64.StdEncoding":    &base64.StdEncoding,
	"encoding/base64.URLEncoding":    &base64.URLEncoding,
	"encoding/binary.BigEndian":      &binary.BigEndian,
	"encoding/binary.LittleEndian":   &binary.LittleEndian,
}

var (
	// nativeTypes are the standard structs whose zero value is of use.
	nativeTypes = byTypeName(bytes.Buffer{}, bytes.Reader{}, strings.Builder{}, strings.Reader{},
		atomic.Bool{}, atomic.Int32{}, atomic.Int64{}, atomic.Uint32{}, atomic.Uint64{})

	// plainTypes are those that fmt may be given.
	plainTypes = byTypeName(false, "", 0, int8(0), int16(0), int32(0), int64(0),
		uint(0), uint8(0), uint16(0), uint32(0), uint64(0), float32(0), 0.0, []byte{}, []int{}, []string{})
)

func byTypeName(zeros ...any) map[string]reflect.Type {
	named := map[string]reflect.Type{}
	for _, zero := range zeros {
		t := reflect.TypeOf(zero)
		if t.PkgPath() == "" {
			named[strings.Replace(t.String(), "[]uint8", "[]byte", 1)] = t
		} else {
			named[t.PkgPath()+"."+t.Name()] = t
		}
	}
	return named
}

func nativeType(t types.Type) (reflect.Type, bool) {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || named.Obj().Pkg() == nil {
		return nil, false
	}
	actual, ok := nativeTypes[named.Obj().Pkg().Path()+"."+named.Obj().Name()]
	return actual, ok
}
