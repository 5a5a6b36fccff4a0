//! Runs each script in `stand_ins/` on an image that has only bash and coreutils. Each is a list of calls with the
//! status and the output that they must have.

use std::fs;

use serde_json::json;

use super::{Boots, finds};
use crate::support::{images, repository};

fn boots(name: &str) -> Option<Boots> {
    let read = |name| fs::read_to_string(repository(&format!("tests/it/rehearse/stand_ins/{name}.sh"))).unwrap();
    let boots = Boots::new()?.script(name, &(read("expect") + &read(name)));
    Some(Boots { image: images::BARE, ..boots })
}

#[test]
fn mounts() {
    let Some(boots) = boots("mounts") else { return };
    finds(boots.first_boot(), &[]).says("whether the node has `mount.lustre`");
}

#[test]
fn metadata_and_dns() {
    let Some(boots) = boots("metadata") else { return };
    finds(boots.run("--scenario boot --region cn-north-1"), &[]).says("metadata reads with no token");
}

#[test]
fn systemd_and_the_kernel() {
    let Some(boots) = boots("system") else { return };
    finds(boots.first_boot(), &[]).says("what `site.service` does");
}

#[test]
fn time() {
    let Some(boots) = boots("time") else { return };
    finds(boots.first_boot(), &[]);
}

#[test]
fn the_aws_cli() {
    let Some(boots) = boots("aws") else { return };
    let boots = boots.helper("files/a.txt", "one\n", json!({})).helper("files/deep/b.txt", "two\n", json!({}));
    let boots = boots.helper("tool.sh", "#!/bin/bash\n", json!({}));
    boots.project.write("own/secrets/site/port", "389").write("own/nvidia-smi", "#!/bin/bash\necho \"8 GPUs $*\"\n");
    finds(boots.run("--scenario boot --stand-ins own"), &["ignored-failure"]).says("absent.txt is refused");
}

#[test]
fn all_scenarios_need_only_bash_and_coreutils() {
    let Some(boots) = Boots::new() else { return };
    let commands = "mkdir -p /data\nmountpoint -q /data || mount a.example.com:/ /data\nchmod 755 /data";
    let boots = Boots { image: images::BARE, ..boots.script_with("mounts", commands, super::every_boot()) };
    finds(boots.run(""), &["repeated-change", "transient-failure"]);
}

#[test]
fn a_secret_has_the_keys_that_the_script_selects() {
    let commands = "secret=$(aws secretsmanager get-secret-value --secret-id s | jq -r .SecretString)
        echo \"$secret\" | jq -er .password >/etc/password
        [[ -s /etc/password ]]";
    let Some(boots) = Boots::new() else { return };
    finds(boots.script("reads", commands).first_boot(), &[]);
}
