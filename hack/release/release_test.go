package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	. "github.com/onsi/gomega"
)

// release runs a command on a tiny program, for this machine's platform.
func release(t *testing.T, args ...string) string {
	t.Helper()
	var stdout strings.Builder
	args = append(args, "-package=./testdata/version", "-license=../../LICENSE",
		"-version=v1.2.3", "-ldflags=-X main.version=v1.2.3")
	NewWithT(t).Expect(run(t.Context(), args, &stdout)).To(Succeed())
	return strings.TrimSpace(stdout.String())
}

// runFromTar unpacks the program with its own mode, and returns what it prints.
func runFromTar(t *testing.T, r io.Reader) string {
	t.Helper()
	g := NewWithT(t)
	for archive := tar.NewReader(r); ; {
		header, err := archive.Next()
		g.Expect(err).NotTo(HaveOccurred())
		if header.Name != program {
			continue
		}
		binary, err := io.ReadAll(archive)
		g.Expect(err).NotTo(HaveOccurred())
		path := filepath.Join(t.TempDir(), program)
		g.Expect(os.WriteFile(path, binary, header.FileInfo().Mode())).To(Succeed())
		output, err := exec.CommandContext(t.Context(), path).CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred())
		return string(output)
	}
}

func TestImagePushesANonRootProgram(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()

	pushed, err := name.NewDigest(release(t, "image", "-name="+server.Listener.Addr().String()+"/catalogpod:v1"))
	g.Expect(err).NotTo(HaveOccurred())
	img, err := remote.Image(pushed, remote.WithPlatform(v1.Platform{OS: runtime.GOOS, Architecture: runtime.GOARCH}))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(img.ConfigFile()).To(And(
		HaveField("Config.User", "65532:65532"),
		HaveField("Config.Entrypoint", ConsistOf("/catalogpod")),
	))
	root := mutate.Extract(img)
	g.Expect(runFromTar(t, root)).To(Equal("v1.2.3"))
	g.Expect(root.Close()).To(Succeed())
}

func TestImageSavesInsteadOfPushing(t *testing.T) {
	file := filepath.Join(t.TempDir(), "dist", "image.tar")
	release(t, "image", "-name=localhost/catalogpod:v1", "-save="+file)
	NewWithT(t).Expect(file).To(BeARegularFile())
}

func TestDistWritesArchivesAndChecksums(t *testing.T) {
	g := NewWithT(t)
	dir := t.TempDir()
	release(t, "dist", "-out="+dir)

	file := fmt.Sprintf("catalogpod_v1.2.3_%s_%s.tar.gz", runtime.GOOS, runtime.GOARCH)
	archive, err := os.ReadFile(filepath.Join(dir, file))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.ReadFile(filepath.Join(dir, "checksums.txt"))).
		To(BeEquivalentTo(fmt.Sprintf("%x  %s\n", sha256.Sum256(archive), file)))
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(runFromTar(t, unzipped)).To(Equal("v1.2.3"))
}

func TestWindowsGetsAZip(t *testing.T) {
	g := NewWithT(t)
	archive, extension, err := pack("windows", []byte("binary"), []byte("license"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(extension).To(Equal(".zip"))
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(fs.ReadFile(files, "catalogpod.exe")).To(BeEquivalentTo("binary"))
	g.Expect(fs.ReadFile(files, "LICENSE")).To(BeEquivalentTo("license"))
}

func TestPlatformsAreOSAndArch(t *testing.T) {
	g := NewWithT(t)
	var b build
	g.Expect(b.setPlatforms("linux/arm64, windows/amd64")).To(Succeed())
	g.Expect(b.platforms).To(Equal([]v1.Platform{{OS: "linux", Architecture: "arm64"}, {OS: "windows", Architecture: "amd64"}}))
	for _, bad := range []string{"", "linux", "linux/", "linux/arm/v7"} {
		g.Expect(b.setPlatforms(bad)).To(MatchError(ContainSubstring("not os/arch")), bad)
	}
}
