package posix

import (
	"io/fs"
	"os"
	"syscall"
)

// Each of these fails, or gives the answer that allows the least. The files for Unix document them.

const NoFollow = 0

func (File) Open(string) (File, error)       { return -1, Check() }
func (File) OpenFolder(string) (File, error) { return -1, Check() }
func (File) Read([]byte) (int, error)        { return 0, Check() }
func (File) Close() error                    { return Check() }
func (File) Lstat(string) (Stat, error)      { return Stat{}, Check() }
func (File) CheckEnter(string) error         { return Check() }
func StatOf(string) (Stat, error)            { return Stat{}, Check() }
func Inherited(int, string) *os.File         { return nil }
func NewSession() *syscall.SysProcAttr       { return nil }
func SignalGroup(int, syscall.Signal) bool   { return false }
func Owner(fs.FileInfo) (uid, gid int)       { return -1, -1 }
func HasOtherNames(fs.FileInfo) bool         { return true }
func IsClosed(string) bool                   { return true }
func CopyAttributes(_, _ *os.File)           {}
