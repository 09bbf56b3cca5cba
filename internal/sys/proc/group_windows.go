package proc

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// systemGroup is a job object. Windows ends its processes when its handle
// closes, as it does when Pollux is killed.
type systemGroup struct{ job windows.Handle }

func start(cmd *exec.Cmd, launch func(*exec.Cmd) error) (*systemGroup, error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	if err := throughCmdIfBatch(cmd); err != nil {
		return nil, err
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("creating a job object: %w", err)
	}
	g := &systemGroup{job}
	// Suspended, it cannot start a child before it is in the job.
	cmd.SysProcAttr.CreationFlags |= windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW
	if err := launch(cmd); err != nil {
		g.release()
		return nil, err
	}
	if err := g.adopt(cmd.Process.Pid); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		g.release()
		return nil, fmt.Errorf("putting %s in a job object: %w", cmd.Path, err)
	}
	return g, nil
}

func throughCmdIfBatch(cmd *exec.Cmd) error {
	line, err := batchLine(filepath.FromSlash(cmd.Path), cmd.Args[1:])
	if line == "" {
		return err
	}
	system, err := windows.GetSystemDirectory()
	cmd.Path, cmd.SysProcAttr.CmdLine = filepath.Join(system, "cmd.exe"), line
	return err
}

// adopt puts a suspended process in the job and lets it run.
func (g *systemGroup) adopt(pid int) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.PROCESS_SUSPEND_RESUME, false, uint32(pid))
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process)
	if err := windows.AssignProcessToJobObject(g.job, process); err != nil {
		return err
	}
	if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

func (g *systemGroup) alive() bool {
	var accounting struct { // JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
		_                  [4]int64
		_, _, processes, _ uint32
	}
	err := windows.QueryInformationJobObject(g.job, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(&accounting)), uint32(unsafe.Sizeof(accounting)), nil)
	return err != nil || accounting.processes > 0
}

func (*systemGroup) askToEnd() bool { return false }

func end(groups []*systemGroup) {
	for _, g := range groups {
		_ = windows.TerminateJobObject(g.job, 1)
	}
}

func (g *systemGroup) release() { _ = windows.CloseHandle(g.job) }

// Signal returns "", since Windows has no signals.
func Signal(*os.ProcessState) string { return "" }
