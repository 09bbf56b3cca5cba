package files

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/jpeg"
	"image/png"
	"strings"
	"testing"
)

func numbered(from, to int) string {
	var text strings.Builder
	for i := from; i <= to; i++ {
		fmt.Fprintln(&text, i)
	}
	return text.String()
}

func TestReadPages(t *testing.T) {
	p := newProject(t, map[string]string{"f": numbered(1, 2500), "exact": numbered(1, 2000), "wide": strings.Repeat(strings.Repeat("x", 1023)+"\n", 500)})
	p.wantOutput("read_file", args{"file_path": "f"}, "[Lines 1-2000 of 2500. For more, call read_file with start_line 2001.]\n"+numbered(1, 2000))
	p.wantOutput("read_file", args{"file_path": "f", "start_line": 2001}, "[Lines 2001-2500 of 2500.]\n"+numbered(2001, 2500))
	p.wantOutput("read_file", args{"file_path": "f", "start_line": 7, "end_line": 8}, "[Lines 7-8 of 2500.]\n7\n8\n")
	p.wantOutput("read_file", args{"file_path": "exact", "end_line": 9999}, numbered(1, 2000))
	p.wantOutput("read_file", args{"file_path": "wide"}, "[Lines 1-128 of 500. For more, call read_file with start_line 129.]\n"+p.onDisk("wide")[:maxOutput])
	p.wantOutput("read_file", args{"file_path": "f", "start_line": -2}, "[Lines 2499-2500 of 2500.]\n2499\n2500\n")
	p.wantOutput("read_file", args{"file_path": "f", "start_line": 1234, "start_column": 3}, "[Lines 1234-1234 of 2500.]\n34\n")
	p.wantError("read_file", args{"file_path": "f", "start_column": 9}, "which has 1 character")
	p.wantError("read_file", args{"file_path": "f", "start_line": 2501}, "has 2500 lines")
	p.wantError("read_file", args{"file_path": "f", "start_line": 3, "end_line": 2}, "end_line")
	p.wantError("read_file", args{"file_path": "."}, "is a folder")
	p.wantError("read_file", args{}, "file_path is required")
}

func TestReadText(t *testing.T) {
	const lossy = "[The file is not valid UTF-8. Its encoding is unknown, and \ufffd stands for other bytes. Edit it with replace, and add only ASCII.]\n"
	for content, want := range map[string]string{
		"":                                 "[The file is empty.]",
		"\ufeffa\r\nb":                     "a\nb",
		"\xff\xfe\xe9\x00\r\x00\n\x00":     "é\n",
		"caf\xe9\n":                        lossy + "caf\ufffd\n",
		"é\xff\n":                          lossy + "é\ufffd\n",
		"BM is not a bitmap\n":             "BM is not a bitmap\n",
		strings.Repeat("é", 1e5) + "\nb\n": "[1 line is cut. For the rest of line 1, call read_file with that start_line and start_column 2001.]\n" + strings.Repeat("é", 2000) + "[…]\nb\n",
	} {
		newProject(t, map[string]string{"f": content}).wantOutput("read_file", args{"file_path": "f"}, want)
	}
}

func TestReadHonoursIgnoreFiles(t *testing.T) {
	p := newProject(t, map[string]string{
		".gitignore": ".env\nvendor/", ".geminiignore": "private/\n!vendor/", ".git/config": "x",
		".env": "x", "private/key": "x", "vendor/a": "x",
	})
	p.link("private/key", "alias")
	p.wantOutput("read_file", args{"file_path": ".env"}, "x")
	p.wantError("read_file", args{"file_path": "private/key"}, ".geminiignore")
	p.wantError("read_file", args{"file_path": "alias"}, ".geminiignore")
	p.wantOutput("read_file", args{"file_path": "vendor/a"}, "x")
	p.Files = New(p.ws, Options{NoGitIgnore: true, NoGeminiIgnore: true, IgnoreFiles: []string{"rules"}})
	p.write("rules", "vendor")
	p.wantOutput("read_file", args{"file_path": ".env"}, "x")
	p.wantOutput("read_file", args{"file_path": "private/key"}, "x")
	p.wantError("read_file", args{"file_path": "vendor/a"}, "rules")
}

func samplePNG() string {
	var data bytes.Buffer
	_ = png.Encode(&data, image.NewGray(image.Rect(0, 0, 40, 40)))
	return data.String()
}

func TestReadMedia(t *testing.T) {
	var photo bytes.Buffer
	_ = jpeg.Encode(&photo, image.NewGray(image.Rect(0, 0, 400, 400)), nil)
	const (
		webp = "RIFF\x1a\x00\x00\x00WEBPVP8L\x0d\x00\x00\x00\x2f\x00\x00\x00\x10\x07\x10\x11\x11\x88\x88\xfe\x07\x00"
		heic = "\x00\x00\x00\x10ftypheic\x00\x00\x00\x00\x00\x00\x00\x14meta0123456789ab"
	)
	for mime, content := range map[string]string{
		"image/png": samplePNG(), "image/jpeg": photo.String(), "image/webp": webp, "image/heic": heic,
		"application/pdf": "%PDF-1.4\n1 0 obj<<>>endobj\n%%EOF\n",
	} {
		p := newProject(t, map[string]string{"whole.txt": content, "cut": content[:len(content)*3/4]})
		got, err := p.run("read_file", args{"file_path": "whole.txt"})
		if err != nil || len(got.Media) != 1 || got.Media[0].MIME != mime || got.Media[0].Data != base64.StdEncoding.EncodeToString([]byte(content)) {
			t.Errorf("%s: got %v, %v", mime, got, err)
		}
		p.wantError("read_file", args{"file_path": "cut"}, "cannot be shown")
	}
	vast := []byte(samplePNG())
	binary.BigEndian.PutUint64(vast[16:], 60000<<32|60000)
	binary.BigEndian.PutUint32(vast[29:], crc32.ChecksumIEEE(vast[12:29]))
	for content, want := range map[string]string{
		"BM\x3a\x00\x00\x00":  "image/bmp; convert it",
		"GIF89a\x01\x00":      "image/gif; convert it",
		"\x7fELF\x02\x01\x00": "binary file",
		string(vast):          "60000×60000",
		samplePNG() + strings.Repeat(" ", maxImageSize): "larger than 7 MiB",
	} {
		newProject(t, map[string]string{"f.png": content}).wantError("read_file", args{"file_path": "f.png"}, want)
	}
}
