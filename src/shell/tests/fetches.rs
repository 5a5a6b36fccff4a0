//! An unknown part of a URL is shown as `<>`, with its default inside.

use super::table;
use crate::shell::{Analysis, Piece};

fn shown(analysis: &Analysis) -> String {
    let piece = |piece: &Piece| match piece {
        Piece::Text(text) => text.clone(),
        Piece::Unknown { default } => format!("<{}>", default.as_deref().unwrap_or_default()),
    };
    analysis.fetches.iter().map(|fetch| fetch.url.iter().map(piece).collect()).collect::<Vec<String>>().join(" ")
}

#[test]
fn downloads_are_followed_through_the_script() {
    let rows = [
        ("aws --region x s3 cp --quiet \\\n  s3://b/a.sh /a.sh", "s3://b/a.sh"),
        (r#"aws s3api get-object --bucket "$1" --key=p/a.sh /a.sh"#, "s3://<>/p/a.sh"),
        ("sudo -u x timeout 5 /usr/bin/curl -fsSLo /a.sh -H 'A: b' https://h/a.sh", "https://h/a.sh"),
        ("wget -qO- https://h/a.sh | bash", "https://h/a.sh"),
        ("source <(curl -f https://h/a.sh)", "https://h/a.sh"),
        (r#"B=${1:-b}; U="s3://$B/${P:-p/}s"; aws s3 cp "$U/a.sh" ."#, "s3://<b>/<p/>s/a.sh"),
        (r#"get() { aws s3 cp "s3://b/$1" "$2"; }; get a.sh /a; get b.sh /b"#, "s3://b/a.sh s3://b/b.sh"),
        (r#"again() { n=$1; shift; until "$@"; do sleep 1; done; }; again 3 aws s3 cp s3://b/a.sh ."#, "s3://b/a.sh"),
        (r#"again() { eval "$1"; }; again "curl -f 'https://h/a.sh'""#, "https://h/a.sh"),
        (". /opt/lib.sh; retry_command 3 wget https://h/a.sh", "https://h/a.sh"),
        (r#"ALL=(a b); for f in "${ALL[@]}"; do aws s3 cp s3://b/$f.sh .; done"#, "s3://b/a.sh s3://b/b.sh"),
        ("if x; then F=a.sh; else F=b.sh; fi; aws s3 cp s3://b/$F .", "s3://b/a.sh s3://b/b.sh"),
        ("if x; then D=a F=a.sh; else D=b F=b.sh; fi; aws s3 cp s3://b/$D/$F .", "s3://b/<>/a.sh s3://b/<>/b.sh"),
        ("GET='curl -f'; later() { $GET https://h/a.sh; }", "https://h/a.sh"),
        ("cat <<EOF\n$(curl -f https://h/a.sh)\nEOF", "https://h/a.sh"),
    ];
    table(&rows, shown);
}

#[test]
fn text_and_uploads_are_no_fetches() {
    let rows = [
        ("# aws s3 cp s3://b/a.sh .", ""),
        ("echo aws s3 cp s3://b/a.sh .", ""),
        (r#"log() { echo "$@"; }; log curl https://h/a.sh"#, ""),
        ("cat <<EOF\naws s3 cp s3://b/a.sh .\nEOF", ""),
        (r#"aws s3 cp "$DIR/a.sh" s3://b/a.sh; aws s3 cp - s3://b/b.sh"#, ""),
        ("aws s3 cp --recursive s3://b/all .; aws s3 ls s3://b/a.sh", ""),
        ("curl -sI https://h/a.sh; curl -T a.sh https://h/a.sh; command -v curl", ""),
    ];
    table(&rows, shown);
}
