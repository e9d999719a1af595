//! TLS against a real server with a private authority.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use super::cluster::{Cluster, free_port};
use super::trial::{PASSWORD, Trial};
use crate::support::{Run, Workspace, eventually};

/// Plain `openssl x509 -req` is the recipe in PostgreSQL's manual. Before OpenSSL 3.2 it makes
/// certificates of version 1.
const MAKE_CERTIFICATES: &str = r#"
    umask 077
    key='-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
    own() { openssl req -x509 $key -days 2 -subj "/CN=$2" -keyout $1.key -out $1.crt "${@:3}"; }
    signed() {
        openssl req -new $key -subj "/CN=$3" -keyout $1.key |
            openssl x509 -req -days 2 -CA $2.crt -CAkey $2.key -set_serial $RANDOM -out $1.crt "${@:4}"
    }
    own ca authority; own forger authority; own self db.test
    signed modern ca ignored.test -extfile <(echo 'subjectAltName=DNS:db.test,DNS:*.pool.test,IP:127.0.0.1')
    signed common ca db.test -extfile <(echo 'basicConstraints=CA:FALSE')
    own narrow narrow -addext 'nameConstraints=critical,permitted;DNS:elsewhere.test'
    signed outside narrow db.test -extfile <(echo 'basicConstraints=CA:FALSE')
    signed manual ca db.test
    signed forged forger db.test
    # Newer versions of OpenSSL refuse the first form, and older ones lack the second.
    signed expired ca db.test -days -1 ||
        signed expired ca db.test -not_before 20200101000000Z -not_after 20200102000000Z
    signed carol ca carol
    openssl pkey -in carol.key -aes256 -passout pass:hunter -out locked.key

    (key=${key/P-256/P-521}; own wide_ca wide
     for hash in sha256 sha512; do signed wide_$hash wide_ca db.test -$hash -extfile <(echo 'subjectAltName=DNS:db.test'); done
     own wide_forger wide; signed wide_forged wide_forger db.test -extfile <(echo 'subjectAltName=DNS:db.test'))

    touch index; echo 01 > number
    printf '[ca]\ndefault_ca=c\n[c]\ndatabase=index\ncrlnumber=number\ndefault_md=sha256\n' > ca.conf
    ca='openssl ca -config ca.conf -cert ca.crt -keyfile ca.key -crldays 2'
    $ca -gencrl -out empty.crl; $ca -revoke modern.crt; $ca -gencrl -out revoked.crl
"#;

const RULES: &str = "host all postgres 127.0.0.1/32 trust\nhostssl all carol 127.0.0.1/32 cert\n\
    hostssl all ann 127.0.0.1/32 scram-sha-256\nhostnossl all nick 127.0.0.1/32 trust\n";

struct Site {
    cluster: Cluster,
    space: Workspace,
}

impl Site {
    fn new() -> Self {
        let space = Workspace::without_database();
        space.bash(MAKE_CERTIFICATES).ok();
        let cluster = Cluster::start_with(|cluster| {
            cluster.write("server.crt", space.read("modern.crt"));
            cluster.write("server.key", space.read("modern.key"));
            cluster.write("ca.crt", space.read("ca.crt"));
            cluster.write("pg_hba.conf", RULES);
            cluster.configure("ssl = on\nssl_ca_file = 'ca.crt'");
        });
        let roles = "CREATE ROLE carol LOGIN; CREATE ROLE nick LOGIN; CREATE ROLE ann LOGIN";
        cluster.sql().execute(&format!("{roles} PASSWORD '{PASSWORD}'"));
        Self { cluster, space }
    }

    /// Later keywords override the defaults. `hostaddr` keeps every name from being looked up.
    fn target(&self, keywords: &str) -> String {
        let port = self.cluster.port();
        format!(
            "host=db.test hostaddr=127.0.0.1 port={port} dbname=postgres user=postgres {keywords}"
        )
    }

    fn trial(&self, keywords: &str) -> Trial<'_> {
        Trial::new(&self.space, self.target(keywords))
    }

    fn present(&self, name: &str) {
        self.cluster.write("server.crt", self.space.read(&format!("{name}.crt")));
        self.cluster.write("server.key", self.space.read(&format!("{name}.key")));
        let loaded = || self.cluster.sql().value("SELECT pg_conf_load_time()");
        let before = loaded();
        self.cluster.sql().execute("SELECT pg_reload_conf()");
        eventually("the server reloads", || loaded() != before);
    }
}

const TLS: &str = "postgres postgres tls";
const FULL: &str = "sslmode=verify-full sslrootcert=ca.crt";

#[test]
fn every_mode_and_kind_of_certificate_behaves_as_in_psql() {
    let site = Site::new();
    modes(&site);
    logins(&site);
    cancellation(&site);
    kinds_of_certificate(&site);
}

fn modes(site: &Site) {
    for (keywords, session) in [
        ("", TLS),
        ("sslmode=disable", "postgres postgres plain"),
        ("sslmode=allow", "postgres postgres plain"),
        ("sslmode=require", TLS),
        ("sslmode=verify-ca sslrootcert=ca.crt host=other.test", TLS),
        (FULL, TLS),
        (&format!("{FULL} host=127.0.0.1"), TLS),
        (&format!("{FULL} host=a.pool.test ssl_max_protocol_version=TLSv1.2"), TLS),
        (&format!("{FULL} sslcrl=empty.crl"), TLS),
        ("user=nick sslmode=disable", "nick postgres plain"),
        (&format!("sslmode=allow user=ann password={PASSWORD}"), "ann postgres tls"),
    ] {
        site.trial(keywords).reaches(session);
    }
    for (keywords, cause) in [
        (&*format!("{FULL} host=other.test"), "not for the host name other.test"),
        (&format!("{FULL} host=ignored.test"), "not for the host name"),
        (&format!("{FULL} host=a.b.pool.test"), "not for the host name"),
        (&format!("{FULL} sslcrl=revoked.crl"), "revoked"),
        ("sslmode=verify-full", "root.crt does not exist"),
        (
            "sslmode=verify-ca sslrootcert=self.crt host=other.test",
            "not signed by a trusted authority",
        ),
        ("sslmode=require sslrootcert=self.crt", "not signed by a trusted authority"),
        ("sslmode=verify-full sslrootcert=system", "certificate"),
        ("sslmode=require user=nick", "28000"),
    ] {
        site.trial(keywords).is_refused(3, cause);
    }
    site.trial("sslrootcert=system").env("SSL_CERT_FILE", "ca.crt").ours().ok();
    site.trial("sslmode=require sslrootcert=missing.crt").ours().exits(3).says("does not exist");

    let version = site.cluster.sql().value("SHOW server_version_num").parse::<u32>().unwrap();
    let direct = site.trial("sslmode=require sslnegotiation=direct").ours();
    direct.exits(if version >= 170_000 { 0 } else { 3 });

    let doctor =
        |keywords| site.space.run(&["doctor", "--json", "-d", &site.target(keywords)]).ok().json();
    assert_eq!(doctor(FULL)["encryption"], "verified_host");
    assert_eq!(doctor("sslmode=require")["encryption"], "unverified");
}

fn logins(site: &Site) {
    let space = &site.space;
    site.trial(&format!("user=ann password={PASSWORD} channel_binding=require"))
        .reaches("ann postgres tls");
    site.trial("channel_binding=require").is_refused(3, "channel binding");
    site.trial("user=ann password=wronghunter").is_refused(3, "28P01");

    let carol = "user=carol sslmode=require sslcert=carol.crt";
    let service =
        site.target(&format!("{FULL} sslcert=carol.crt sslkey=carol.key")).replace(' ', "\n");
    space.write("../.pg_service.conf", format!("[x]\n{service}\n"));
    Trial::new(space, "service=x user=carol").reaches("carol postgres tls");
    site.trial("user=carol").is_refused(3, "client certificate");
    site.trial(&format!("{carol} sslkey=self.key")).is_refused(3, "cannot connect");
    site.trial(&format!("{carol} sslkey=locked.key sslpassword=hunter"))
        .ours()
        .exits(3)
        .says("encrypted");

    space.bash("mkdir ~/.postgresql; cp ca.crt ~/.postgresql/root.crt; cp carol.crt ~/.postgresql/postgresql.crt; cp -p carol.key ~/.postgresql/postgresql.key").ok();
    site.trial("user=carol sslmode=verify-full").reaches("carol postgres tls");
    fs::remove_dir_all(space.path("../.postgresql")).unwrap();
    fs::set_permissions(space.path("carol.key"), Permissions::from_mode(0o644)).unwrap();
    site.trial(&format!("{carol} sslkey=carol.key")).is_refused(3, "chmod 600");
}

fn cancellation(site: &Site) {
    site.cluster
        .sql()
        .execute("CREATE FUNCTION nap() RETURNS void LANGUAGE sql AS 'SELECT pg_sleep(60)'");
    let query = ["query", "SELECT nap()", "--timeout", "1s", "-d", &site.target(FULL)];
    site.space.command(&query).run().exits(4);
    let log = || fs::read_to_string(site.cluster.folder().join("log")).unwrap();
    eventually("the server logs the cancellation", || log().contains("due to user request"));
}

fn kinds_of_certificate(site: &Site) {
    for (name, root) in [("common", "ca"), ("manual", "ca"), ("self", "self")] {
        site.present(name);
        let full = format!("sslmode=verify-full sslrootcert={root}.crt");
        site.trial("sslmode=require ssl_max_protocol_version=TLSv1.2").reaches(TLS);
        site.trial(&full).reaches(TLS);
        site.trial(&format!("{full} host=other.test")).is_refused(3, "not for the host name");
    }
    site.present("outside");
    site.trial("sslmode=verify-full sslrootcert=narrow.crt").is_refused(3, "certificate");
    for name in ["self", "forged", "expired"] {
        site.present(name);
        site.trial(FULL).is_refused(3, "the server's certificate");
    }
}

#[test]
fn a_rejected_password_is_not_sent_again_without_tls() {
    let site = Site::new();
    let directory = format!("ldap ldapserver=127.0.0.1 ldapport={} ldapprefix=cn", free_port());
    site.cluster.write("pg_hba.conf", format!("{RULES}hostssl all nick 127.0.0.1/32 {directory}"));
    site.cluster.sql().execute("SELECT pg_reload_conf()");
    let nick = |keywords: &str| site.trial(&format!("user=nick password=x {keywords}")).ours();
    eventually("the rule is in force", || nick("sslmode=require").stderr.contains("LDAP"));
    nick("sslmode=disable").ok();
    nick("sslmode=prefer").exits(3).says("LDAP");
}

#[test]
fn another_drivers_ssl_flag_never_weakens_the_mode() {
    let site = Site::new();
    site.trial("host=other.test ssl=true sslmode=VERIFY-FULL sslrootcert=ca.crt").ours().exits(3);
}

#[test]
fn a_key_on_p521_is_encrypted_and_verified() {
    let site = Site::new();
    let full = "sslmode=verify-full sslrootcert=wide_ca.crt";
    for name in ["wide_sha256", "wide_sha512"] {
        site.present(name);
        for keywords in ["", "ssl_max_protocol_version=TLSv1.2", full] {
            site.trial(keywords).reaches(TLS);
        }
    }
    site.cluster.configure("ssl_ecdh_curve = 'secp521r1'");
    site.present("wide_forged");
    site.trial("").reaches(TLS);
    site.trial(full).is_refused(3, "the server's certificate");
}

#[test]
fn nothing_goes_in_plain_text_to_a_server_that_has_offered_tls() {
    let site = Site::new();
    let is_refused = |keywords: &str| {
        site.trial(keywords).ours().exits(3).says("sslmode=disable");
        site.trial(&format!("{keywords} sslmode=disable")).ours().ok();
    };
    is_refused("user=nick");
    is_refused("sslrootcert=forger.crt");

    // A key of a kind that OpenSSL can use and we cannot.
    site.space.bash("openssl req -x509 -newkey ed448 -nodes -days 2 -subj /CN=db.test -keyout odd.key -out odd.crt").ok();
    site.present("odd");
    is_refused("");
}
