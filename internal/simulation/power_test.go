package simulation

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/mayfly-db/mayfly/internal/statefile"
)

// sectorSize is the most that a disk is trusted to write whole.
const sectorSize = 512

// image is the contents of a file system by path. Those of a directory are nil.
type image map[string][]byte

// cutPower returns what a power cut leaves of live, which is of no use afterwards.
// Each creation, rename, removal and sector that was not synced is kept or lost on
// its own. Pebble's CrashClone alone would never keep a removal, and its choices
// do not follow from a seed.
func cutPower(live *vfs.MemFS, random *rand.Rand) *vfs.MemFS {
	percent := pick(random, 0, 30, 70, 100)
	kept := func() bool { return random.IntN(100) < percent }

	written, left := imageOf(live), imageOf(live.CrashClone(vfs.CrashCloneCfg{}))
	for path, content := range written {
		if content == nil {
			sure(statefile.SyncDir(live, path))
		}
	}
	synced := imageOf(live.CrashClone(vfs.CrashCloneCfg{})) // under their present names
	for _, path := range slices.Sorted(maps.Keys(left)) {
		if _, exists := written[path]; !exists && kept() {
			delete(left, path)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(written)) {
		if old, existed := left[path]; existed && bytes.Equal(old, synced[path]) || kept() {
			left[path] = tear(synced[path], written[path], kept)
		}
	}
	return left.restore()
}

// tear returns what is left of a file if only some of its changed sectors are kept.
func tear(synced, written []byte, kept func() bool) []byte {
	if bytes.Equal(synced, written) {
		return synced
	}
	for start := 0; start < len(written); start += sectorSize {
		if end := min(start+sectorSize, len(written)); kept() {
			synced = append(synced, make([]byte, max(end-len(synced), 0))...)
			copy(synced[start:], written[start:end])
		}
	}
	return synced
}

func imageOf(fs vfs.FS) image {
	all := image{}
	all.add(fs, "/")
	return all
}

func (all image) add(fs vfs.FS, path string) {
	file, err := fs.Open(path)
	sure(err)
	defer file.Close()
	info, err := file.Stat()
	if sure(err); !info.IsDir() {
		all[path] = make([]byte, info.Size())
		_, err = io.ReadFull(file, all[path])
		sure(err)
		return
	}
	all[path] = nil
	names, err := fs.List(path)
	sure(err)
	for _, name := range names {
		all.add(fs, fs.PathJoin(path, name))
	}
}

// restore returns a file system with all of the image synced, but for what is in
// a directory that it lacks.
func (all image) restore() *vfs.MemFS {
	fs := vfs.NewCrashableMem()
	var directories []string
	for _, path := range slices.Sorted(maps.Keys(all)) {
		switch {
		case path != "/" && !slices.Contains(directories, fs.PathDir(path)):
		case all[path] == nil:
			directories = append(directories, path)
			sure(fs.MkdirAll(path, 0o700))
		default:
			file, err := fs.Create(path, vfs.WriteCategoryUnspecified)
			sure(err)
			_, err = file.Write(slices.Clone(all[path])) // which Write may change
			sure(errors.Join(err, file.Sync(), file.Close()))
		}
	}
	for _, path := range directories {
		sure(statefile.SyncDir(fs, path))
	}
	return fs
}

// sure is for what cannot fail in memory.
func sure(err error) {
	if err != nil {
		panic(err)
	}
}
