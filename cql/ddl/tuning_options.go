package ddl

import (
	"maps"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

// These options tune a Cassandra node. They are checked and spelled as there,
// so that a schema moves to a cluster unchanged.

const (
	compressionPackage = "org.apache.cassandra.io.compress."
	chunkLength        = "chunk_length_in_kb"
)

// compressors gives each compressor's own sub-options.
var compressors = map[string][]string{
	"DeflateCompressor": nil,
	"LZ4Compressor":     {"lz4_compressor_type", "lz4_high_compressor_level"},
	"NoopCompressor":    nil,
	"SnappyCompressor":  nil,
	"ZstdCompressor":    {"compression_level"},
}

// compression may change options.
func compression(options map[string]string) (map[string]string, error) {
	off := map[string]string{"enabled": "false"}
	if len(options) == 0 {
		return off, nil
	}
	renewCompression(options)
	if enabled, given := options["enabled"]; given && !strings.EqualFold(enabled, "true") {
		if len(options) > 1 {
			return nil, cqlerr.Config.Errorf("If the 'enabled' option is set to false no other options must be specified")
		}
		return off, nil
	}
	delete(options, "enabled")
	if err := settleCompressor(options); err != nil {
		return nil, err
	}
	if _, given := options[chunkLength]; !given {
		options[chunkLength] = "16"
	}
	switch kib, err := strconv.ParseInt(options[chunkLength], 10, 22); { // in bytes it must fit an int32
	case err != nil || kib <= 0:
		return nil, cqlerr.Config.Errorf("Invalid value for %s: %s", chunkLength, options[chunkLength])
	case bits.OnesCount64(uint64(kib)) != 1:
		return nil, cqlerr.Config.Errorf("%s must be a power of 2", chunkLength)
	}
	if text, given := options["min_compress_ratio"]; given {
		if ratio, err := strconv.ParseFloat(text, 64); err != nil || ratio != 0 && ratio < 1 {
			return nil, cqlerr.Config.Errorf("min_compress_ratio can either be 0 or greater than or equal to 1")
		}
	}
	return options, nil
}

// renewCompression gives retired sub-options their present names.
func renewCompression(options map[string]string) {
	if class, given := options["sstable_compression"]; given && class == "" {
		clear(options)
		options["enabled"] = "false"
	}
	for retired, present := range map[string]string{"sstable_compression": "class", "chunk_length_kb": chunkLength} {
		if value, given := options[retired]; given && options[present] == "" {
			options[present] = value
			delete(options, retired)
		}
	}
}

func settleCompressor(options map[string]string) error {
	class, given := options["class"]
	if !given {
		return cqlerr.Config.Errorf("Missing sub-option 'class' for the 'compression' option.")
	}
	if class == "" {
		return cqlerr.Config.Errorf("The 'class' option must not be empty. To disable compression use 'enabled' : false")
	}
	options["class"] = qualify(compressionPackage, class)
	short := strings.TrimPrefix(options["class"], compressionPackage)
	own, known := compressors[short]
	if !known {
		return cqlerr.Config.Errorf("Could not create Compression for type %s%s",
			options["class"], cqlerr.Suggest(short, slices.Collect(maps.Keys(compressors))))
	}
	allowed := append([]string{"class", chunkLength, "min_compress_ratio"}, own...)
	if unknown := unknownKeys(options, allowed...); unknown != nil {
		return cqlerr.Config.Errorf("Unknown compression options %s%s", unknown[0], cqlerr.Suggest(unknown[0], allowed))
	}
	return nil
}

func unknownKeys(options map[string]string, allowed ...string) []string {
	var unknown []string
	for _, key := range slices.Sorted(maps.Keys(options)) {
		if !slices.Contains(allowed, key) {
			unknown = append(unknown, key)
		}
	}
	return unknown
}

func caching(given map[string]string) (map[string]string, error) {
	const keys, rows = "keys", "rows_per_partition"
	if unknown := unknownKeys(given, keys, rows); unknown != nil {
		return nil, cqlerr.Config.Errorf("Invalid caching sub-options [%s]: only '%s' and '%s' are allowed",
			strings.Join(unknown, ", "), keys, rows)
	}
	options := map[string]string{keys: "NONE", rows: "NONE"}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		value := strings.ToUpper(given[name])
		switch count, err := strconv.ParseUint(value, 10, 31); {
		case value == "ALL" || value == "NONE":
			options[name] = value
		case name == keys:
			return nil, cqlerr.Config.Errorf("Invalid value '%s' for caching sub-option '%s': only 'ALL' and 'NONE' are allowed", given[name], name)
		case err != nil:
			return nil, cqlerr.Config.Errorf(
				"Invalid value '%s' for caching sub-option '%s': only 'ALL', 'NONE', and integer values are allowed", given[name], name)
		case count > 0:
			options[name] = strconv.FormatUint(count, 10)
		}
	}
	return options, nil
}

var (
	thresholdPattern = regexp.MustCompile(`^([0-9.]+)(P|PERCENTILE|MS)$`)
	hybridPattern    = regexp.MustCompile(`^(MIN|MAX)\(\s*([^,\s]+)\s*,\s*([^,\s]+)\s*\)$`)
)

// retryPolicy reads NEVER, ALWAYS, a percentile, a delay, or the MIN or MAX of
// a percentile and a delay.
func retryPolicy(option, text string) (string, error) {
	upper := strings.ToUpper(text)
	switch upper {
	case "NONE", "NEVER":
		return "NEVER", nil
	case "ALWAYS":
		return upper, nil
	}
	if threshold := retryThreshold(upper); threshold != "" {
		return threshold, nil
	}
	if match := hybridPattern.FindStringSubmatch(upper); match != nil {
		percentile, delay := retryThreshold(match[2]), retryThreshold(match[3])
		if strings.HasSuffix(percentile, "ms") {
			percentile, delay = delay, percentile
		}
		if strings.HasSuffix(percentile, "p") && strings.HasSuffix(delay, "ms") {
			return match[1] + "(" + percentile + "," + delay + ")", nil
		}
	}
	return "", cqlerr.Config.Errorf("Invalid value %s for option '%s'", text, option)
}

// retryThreshold returns "" if text is neither a percentile nor a delay.
func retryThreshold(text string) string {
	match := thresholdPattern.FindStringSubmatch(text)
	if match == nil {
		return ""
	}
	switch n, err := strconv.ParseFloat(match[1], 64); {
	case err == nil && match[2] == "MS":
		return strconv.FormatFloat(n, 'f', 0, 64) + "ms"
	case err == nil && n > 0 && n < 100:
		return strconv.FormatFloat(n, 'f', -1, 64) + "p"
	}
	return ""
}
