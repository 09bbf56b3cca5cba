package checkpoint

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"

	"pollux/internal/guard/secret"
)

// Store keeps data by key, durably.
type Store interface {
	Put(ctx context.Context, data ...[]byte) (keys []string, err error)
	// Hold keeps what is stored already from being freed, and returns the other keys.
	Hold(ctx context.Context, keys ...string) (missing []string, err error)
	Get(ctx context.Context, key string) (data []byte, ok bool, err error)
}

// ErrLost says that a copy is gone or damaged.
var ErrLost = errors.New("its stored copy is missing or damaged")

// smallFile is the size below which files share a blob, and above which a new
// version is stored as its difference from an earlier one.
const smallFile = 16 << 10

// Vault keeps the contents of files for one session. It is safe for concurrent use.
//
// A file that holds secrets is encrypted, and goes to a store of its own. Its
// key is in the record, so neither the record nor that store reveals it alone.
type Vault struct {
	store, secrets Store
	hasSecret      func(data []byte) bool

	mu     sync.Mutex
	bySum  map[string]Content
	latest map[string]Content // of large files, by absolute path
	held   map[string]bool    // the blobs that the store is known to keep for us
}

// NewVault returns a vault. Without a store for secrets, none is copied.
// hasSecret, if set, finds them in files whose names do not give them away.
func NewVault(store, secrets Store, hasSecret func(data []byte) bool) *Vault {
	return &Vault{
		store: store, secrets: secrets, hasSecret: hasSecret,
		bySum: map[string]Content{}, latest: map[string]Content{}, held: map[string]bool{},
	}
}

// Version is the bytes of the file at an absolute path.
type Version struct {
	Path string
	Data []byte
}

// Remember tells the vault of content that was stored earlier, so that it is not stored again.
func (v *Vault) Remember(path string, content Content) {
	if content.Sum == "" || content.Blob == "" {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.bySum[content.Sum] = content
	if content.Size >= smallFile && content.Key == "" {
		v.latest[path] = content
	}
}

// recall returns stored content with a digest, and the last of a path, if there is any.
func (v *Vault) recall(ctx context.Context, path, sum string) (same, earlier Content) {
	v.mu.Lock()
	same, earlier = v.bySum[sum], v.latest[path]
	v.mu.Unlock()
	// A log that comes from a backup may name blobs that have been freed.
	if has, err := v.hold(ctx, []Content{same}); err != nil || !has(same) {
		same = Content{}
	}
	return same, earlier
}

func (v *Vault) markHeld(keys []string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, key := range keys {
		v.held[key] = true
	}
}

// Save durably stores versions of files.
func (v *Vault) Save(ctx context.Context, versions ...Version) ([]Content, error) {
	contents := contentsOf(versions)
	// Secrets go first, so that a copy of one under another name is known for what it is.
	for i, version := range versions {
		if len(version.Data) > 0 && (secret.IsFile(version.Path) || v.hasSecret != nil && v.hasSecret(version.Data)) {
			if err := v.saveSecret(ctx, version, &contents[i]); err != nil {
				return nil, err
			}
		}
	}
	return v.savePlain(ctx, versions, contents)
}

func contentsOf(versions []Version) []Content {
	contents := make([]Content, len(versions))
	for i, version := range versions {
		contents[i] = Content{Size: int64(len(version.Data)), Sum: Digest(version.Data)}
	}
	return contents
}

// savePlain fills in the contents that are not stored yet.
func (v *Vault) savePlain(ctx context.Context, versions []Version, contents []Content) ([]Content, error) {
	blobs, blobOf := [][]byte{nil}, map[int]int{} // the small files come first
	for i, version := range versions {
		content := &contents[i]
		switch same, earlier := v.recall(ctx, version.Path, content.Sum); {
		case content.Size == 0 || content.Sum == "":
		case same.Blob != "":
			*content = same
		case content.Size < smallFile:
			content.Offset, blobOf[i] = int64(len(blobs[0])), 0
			blobs[0] = append(blobs[0], version.Data...)
		default:
			blob, base := v.shrink(ctx, version.Data, earlier)
			content.Base, blobOf[i], blobs = base, len(blobs), append(blobs, blob)
		}
	}
	first := 0
	if len(blobs[0]) == 0 {
		first = 1
	}
	keys, err := v.store.Put(ctx, blobs[first:]...)
	if err != nil {
		return nil, err
	}
	v.markHeld(keys)
	for i, blob := range blobOf {
		contents[i].Blob = keys[blob-first]
	}
	for i, version := range versions {
		v.Remember(version.Path, contents[i])
	}
	return contents, nil
}

// shrink returns the difference from the last whole version, while that is small.
func (v *Vault) shrink(ctx context.Context, data []byte, earlier Content) (blob []byte, base string) {
	if base = earlier.Base; base == "" {
		base = earlier.Blob
	}
	if base == "" {
		return data, ""
	}
	if whole, ok, _ := v.store.Get(ctx, base); ok { // without it, this version is stored whole
		if delta := makeDelta(whole, data); len(delta) < len(data)/4 {
			return delta, base
		}
	}
	return data, ""
}

func (v *Vault) saveSecret(ctx context.Context, version Version, content *Content) error {
	if same, _ := v.recall(ctx, version.Path, content.Sum); same.Blob != "" {
		return nil
	}
	if v.secrets == nil {
		*content = Content{}
		return nil
	}
	content.Key = rand.Text()
	keys, err := v.secrets.Put(ctx, cipherFor(content.Key).Seal(nil, nil, version.Data, nil))
	if err != nil {
		return err
	}
	content.Blob = keys[0]
	v.Remember(version.Path, *content)
	return nil
}

func cipherFor(key string) cipher.AEAD {
	var padded [32]byte
	copy(padded[:], key)
	block, _ := aes.NewCipher(padded[:]) // fails only for another length
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}

// Reader loads contents, and keeps recent blobs since neighbours share them. It is for one goroutine.
type Reader struct {
	vault *Vault
	blobs map[string][]byte
	size  int
}

// Reader returns a new reader.
func (v *Vault) Reader() *Reader { return &Reader{vault: v, blobs: map[string][]byte{}} }

// Load returns exactly the bytes that were saved, or [ErrLost].
func (r *Reader) Load(ctx context.Context, content Content) (data []byte, err error) {
	switch {
	case content.Blob == "":
		data = []byte(content.Inline)
	case content.Key != "":
		return r.vault.loadSecret(ctx, content)
	default:
		if data, err = r.unpack(ctx, content); err != nil {
			return nil, err
		}
	}
	if Digest(data) != content.Sum {
		return nil, ErrLost
	}
	return data, nil
}

func (r *Reader) unpack(ctx context.Context, content Content) ([]byte, error) {
	blob, err := r.blob(ctx, content.Blob)
	if err != nil {
		return nil, err
	}
	if content.Base != "" {
		base, err := r.blob(ctx, content.Base)
		if err != nil {
			return nil, err
		}
		return applyDelta(base, blob, content.Size)
	}
	if content.Offset < 0 || content.Size < 0 || content.Offset > int64(len(blob))-content.Size {
		return nil, ErrLost
	}
	return blob[content.Offset:][:content.Size], nil
}

func (r *Reader) blob(ctx context.Context, key string) ([]byte, error) {
	const keep = 64 << 20
	if data, ok := r.blobs[key]; ok {
		return data, nil
	}
	data, err := get(ctx, r.vault.store, key)
	if err != nil {
		return nil, err
	}
	if r.size += len(data); r.size > keep {
		clear(r.blobs)
		r.size = len(data)
	}
	r.blobs[key] = data
	return data, nil
}

func get(ctx context.Context, store Store, key string) ([]byte, error) {
	if store == nil {
		return nil, ErrLost
	}
	data, ok, err := store.Get(ctx, key)
	if err != nil {
		return nil, fmt.Errorf("read a stored copy: %w", err)
	} else if !ok {
		return nil, ErrLost
	}
	return data, nil
}

func (v *Vault) loadSecret(ctx context.Context, content Content) ([]byte, error) {
	sealed, err := get(ctx, v.secrets, content.Blob)
	if err != nil {
		return nil, err
	}
	data, err := cipherFor(content.Key).Open(nil, nil, sealed, nil)
	if err != nil {
		return nil, ErrLost
	}
	return data, nil
}

// Conceal returns changes as they may be recorded: a digest would let a short secret be guessed.
func Conceal(changes []Change) []Change {
	changes = slices.Clone(changes)
	for i := range changes {
		changes[i].Before.conceal()
		changes[i].After.conceal()
	}
	return changes
}

func (c *Content) conceal() {
	if c.Key != "" {
		c.Sum = ""
	}
}

// Reveal undoes [Conceal] for the secrets that are on this machine.
func (v *Vault) Reveal(ctx context.Context, changes []Change) []Change {
	changes = slices.Clone(changes)
	for i := range changes {
		v.reveal(ctx, &changes[i].Before.Content)
		v.reveal(ctx, &changes[i].After.Content)
	}
	return changes
}

func (v *Vault) reveal(ctx context.Context, content *Content) {
	if content.Key == "" {
		return
	}
	if data, err := v.loadSecret(ctx, *content); err == nil {
		content.Sum = Digest(data)
		v.Remember("", *content)
	}
}

// adopt makes the session hold a secret that another has stored, if it is still there, and reveals it.
func (v *Vault) adopt(ctx context.Context, content *Content) {
	if content.Key == "" || v.secrets == nil {
		return
	}
	if missing, err := v.secrets.Hold(ctx, content.Blob); err == nil && len(missing) == 0 {
		v.reveal(ctx, content)
	}
}

// hold makes the session hold the blobs of contents, and returns a test for those that it now has.
func (v *Vault) hold(ctx context.Context, contents []Content) (has func(Content) bool, err error) {
	var keys []string
	for _, content := range contents {
		if content.Key == "" {
			keys = append(keys, content.Blob, content.Base)
		}
	}
	slices.Sort(keys)
	v.mu.Lock()
	keys = slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return key == "" || v.held[key] })
	v.mu.Unlock()
	missing, err := v.store.Hold(ctx, keys...)
	if slices.Sort(missing); err == nil && len(missing) == 0 {
		v.markHeld(keys)
	}
	return func(content Content) bool {
		_, noBlob := slices.BinarySearch(missing, content.Blob)
		_, noBase := slices.BinarySearch(missing, content.Base)
		return content.Sum != "" && !noBlob && !noBase && (content.Blob != "" || Digest([]byte(content.Inline)) == content.Sum)
	}, err
}
