package changes

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"os"
	"sort"

	"github.com/astralis-go/astralis/internal/sys/posix"
)

// knownSums has the hashes of files that an earlier baseline found to be exactly their blobs in git.
// A file with the same stamp and the same blob need not be read again. It is a sorted list
// of keys and hashes, as the store keeps it for each workspace. Losing it only costs time.
type knownSums []byte

const (
	sumKeySize   = 16
	knownSumSize = sumKeySize + sha256.Size
)

func sumKey(entry indexEntry, stamp posix.Stamp) [sumKeySize]byte {
	data := make([]byte, 0, 256)
	for _, number := range [...]int64{int64(stamp.Inode), stamp.Size, stamp.Modified, stamp.Changed} {
		data = binary.LittleEndian.AppendUint64(data, uint64(number))
	}
	sum := sha256.Sum256(append(data, entry...))
	return [sumKeySize]byte(sum[:])
}

func (k knownSums) at(i int) *[knownSumSize]byte { return (*[knownSumSize]byte)(k[i*knownSumSize:]) }

func (k knownSums) Len() int           { return len(k) / knownSumSize }
func (k knownSums) Less(i, j int) bool { return bytes.Compare(k.at(i)[:], k.at(j)[:]) < 0 }
func (k knownSums) Swap(i, j int)      { *k.at(i), *k.at(j) = *k.at(j), *k.at(i) }

func (k knownSums) find(entry indexEntry, stamp posix.Stamp) (sum [sha256.Size]byte, found bool) {
	key := sumKey(entry, stamp)
	i, found := sort.Find(k.Len(), func(i int) int { return bytes.Compare(key[:], k.at(i)[:sumKeySize]) })
	if found {
		copy(sum[:], k.at(i)[sumKeySize:])
	}
	return sum, found
}

func (t *tree) sumsFile() string { return t.store.object(hashOf([]byte("sums " + t.dir))) }

// loadSums returns none if the file is missing or damaged. It ends with a hash of the rest.
func (t *tree) loadSums() knownSums {
	data, _ := os.ReadFile(t.sumsFile())
	end := len(data) - sha256.Size
	if end < 0 || sha256.Sum256(data[:end]) != [sha256.Size]byte(data[end:]) {
		return nil
	}
	return data[:end]
}

// saveSums replaces the known sums with those of the tree.
func (t *tree) saveSums() error {
	sums := make(knownSums, 0, t.index.files*knownSumSize+sha256.Size)
	for path, folder := range t.folders {
		for _, n := range folder.children {
			if n.inGit && !n.unsure {
				key := sumKey(t.index.entryIn(path, n.name), n.stamp)
				sums = append(sums, key[:]...)
				sums = append(sums, n.sum[:]...)
			}
		}
	}
	sort.Sort(sums)
	check := sha256.Sum256(sums)
	return writePrivate(t.sumsFile(), append(sums, check[:]...))
}
