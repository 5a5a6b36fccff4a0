//! A pretend node: a temporary root, and a PATH with only stand-ins and file utilities.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

pub const FIRST_ID: &str = "fs-0123456789abcdef0";
pub const SECOND_ID: &str = "fs-fedcba9876543210f";
pub const FSTAB: &str = "LABEL=root / ext4 defaults 0 1\n";
pub const ATTEMPTS: usize = 6;
pub const ALWAYS: &str = "999";

const NOBODY: u32 = 65534;
const STAND_INS: &str = "curl findmnt getent logger mount sleep sync systemctl umount";
const UTILITIES: &str = "awk bash cat chmod cmp cp find grep gzip mkdir mktemp mv rm stat tail tar timeout touch tr";

pub fn manifest_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("manifest").join(relative)
}

/// Paths are relative to a folder that holds `root` (the node's `/`), `state` (see `stand_in.sh`),
/// `bin` and `tmp`.
pub struct Node {
    folder: TempDir,
    script: &'static str,
    started_by_root: bool,
}

impl Node {
    pub fn new(script: &'static str) -> Self {
        let folder = TempDir::new().unwrap();
        let started_by_root = folder.path().metadata().unwrap().uid() == 0;
        let node = Self { folder, script, started_by_root };
        for path in ["bin", "tmp", "root/home"] {
            node.make_folder(path, 0o755);
        }
        for id in [FIRST_ID, SECOND_ID] {
            node.make_folder(&format!("state/shares/{id}"), 0o755);
        }
        node.write("root/etc/fstab", FSTAB);
        node.set_mode("root/etc/fstab", 0o644);
        let source = manifest_path(&format!("scripts/{script}.sh"));
        fs::copy(source, node.path("script.sh")).unwrap();
        node.fill_bin();
        node
    }

    fn fill_bin(&self) {
        self.write("stand_in.sh", include_str!("stand_in.sh"));
        // A file that this process wrote can be "busy" to exec while another thread forks.
        let installed = Command::new("install").args([self.path("stand_in.sh"), self.path("stand_in")]).status();
        assert!(installed.unwrap().success());
        for name in STAND_INS.split(' ') {
            symlink(self.path("stand_in"), self.path("bin").join(name)).unwrap();
        }
        for name in UTILITIES.split(' ') {
            let real = ["/usr/bin", "/bin"]
                .map(|folder| Path::new(folder).join(name))
                .into_iter()
                .find(|path| path.exists())
                .unwrap_or_else(|| panic!("these tests need `{name}` in /usr/bin or /bin"));
            symlink(real, self.path("bin").join(name)).unwrap();
        }
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    pub fn write(&self, relative: &str, text: &str) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap_or_else(|error| panic!("{relative}: {error}"))
    }

    pub fn make_folder(&self, relative: &str, mode: u32) {
        fs::create_dir_all(self.path(relative)).unwrap();
        self.set_mode(relative, mode);
    }

    pub fn set_mode(&self, relative: &str, mode: u32) {
        fs::set_permissions(self.path(relative), Permissions::from_mode(mode)).unwrap();
    }

    pub fn mode(&self, relative: &str) -> u32 {
        self.path(relative).metadata().unwrap().mode() & 0o7777
    }

    pub fn list(&self, relative: &str) -> Vec<String> {
        let mut names: Vec<String> = fs::read_dir(self.path(relative))
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// The calls that a stand-in got during the last run.
    pub fn calls(&self, name: &str) -> Vec<String> {
        self.read("state/calls")
            .lines()
            .filter(|line| line.split(' ').next() == Some(name))
            .map(str::to_owned)
            .collect()
    }

    /// As a reboot does, before fstab is read.
    pub fn unmount(&self, relative: &str) {
        let status = self.command("umount").arg(self.path(relative)).status();
        assert!(status.unwrap().success());
    }

    #[track_caller]
    pub fn succeeds(&self, arguments: &[&str]) {
        let (succeeded, log) = self.run(arguments);
        assert!(succeeded, "{log}");
        assert_eq!(self.read("state/syslog"), "");
    }

    /// The script must fail, saying each of `words` in its log and in one line of syslog.
    #[track_caller]
    pub fn fails(&self, arguments: &[&str], words: &[&str]) {
        let (succeeded, log) = self.run(arguments);
        assert!(!succeeded, "{arguments:?} passed: {log}");
        let syslog = self.read("state/syslog");
        let opening = format!("{}: ERROR: ", self.script);
        assert!(syslog.starts_with(&opening), "{syslog}");
        assert_eq!(syslog.matches(&opening).count(), 1, "{syslog}");
        for word in words {
            assert!(log.contains(word), "no `{word}` in the log: {log}");
            assert!(syslog.contains(word), "no `{word}` in syslog: {syslog}");
        }
    }

    #[track_caller]
    fn run(&self, arguments: &[&str]) -> (bool, String) {
        self.write("state/calls", "");
        self.write("state/syslog", "");
        let mut command = self.command("bash");
        let output = command.arg("script.sh").args(arguments).output().unwrap();
        let log = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(!log.contains("command not found"), "{log}");
        assert!(!log.contains("secret-token"), "{log}");
        assert_eq!(self.list("tmp"), [""; 0], "temporary files were left");
        (output.status.success(), log)
    }

    fn command(&self, name: &str) -> Command {
        let mut command = Command::new(self.path("bin").join(name));
        command
            .current_dir(self.folder.path())
            .env_clear()
            .env("PATH", self.path("bin"))
            .env("TMPDIR", self.path("tmp"))
            .env("BOOT_SCRIPT_ROOT", self.path("root"))
            .env("STAND_IN_STATE", self.path("state"));
        // Without privileges, a script that forgot the prefix still cannot change the real system.
        if self.started_by_root {
            give_to_nobody(self.folder.path());
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }
}

fn give_to_nobody(path: &Path) {
    lchown(path, Some(NOBODY), Some(NOBODY)).unwrap();
    if path.symlink_metadata().unwrap().is_dir() {
        for entry in fs::read_dir(path).unwrap() {
            give_to_nobody(&entry.unwrap().path());
        }
    }
}
