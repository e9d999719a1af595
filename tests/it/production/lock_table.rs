//! Our own work holds few locks, since the server's lock table is shared and has a fixed size.

use std::thread;

use super::Production;
use crate::connections::cluster::Cluster;

/// Four locks a partition make 3,200 for a read of the whole table.
const PARTITIONS: u32 = 800;
const FEW_LOCKS: u32 = 500;

fn partitioned() -> Production {
    // The lock table then has room for about 1,500.
    let small = "max_connections = 10\nmax_locks_per_transaction = 50\nautovacuum = off";
    let production = Production::on(Cluster::start_with(|it| it.configure(small)));
    production.admin.execute(
        "CREATE TABLE ev (day int, kind text, id int, amount int) PARTITION BY RANGE (day);
         CREATE INDEX ON ev (id); CREATE INDEX ON ev (amount); CREATE INDEX ON ev (day, id)",
    );
    for day in 0..PARTITIONS {
        production.admin.execute(&format!(
            "CREATE TABLE ev_{day} PARTITION OF ev FOR VALUES FROM ({day}) TO ({day} + 1);
             INSERT INTO ev_{day} SELECT {day}, 'k' || n % 5, {day} * 10 + n, n FROM generate_series(0, 9) n"
        ));
    }
    production.admin.execute(
        "CREATE VIEW all_ev AS TABLE ev; CREATE VIEW above AS TABLE all_ev;
         CREATE VIEW few AS TABLE a",
    );
    production
}

#[test]
fn checks_find_and_the_profile_hold_few_locks_on_a_table_of_many_partitions() {
    let production = partitioned();
    let most_held =
        "SELECT coalesce(max(locks), 0) FROM (SELECT count(*) locks FROM pg_locks GROUP BY pid) t";
    let run = |args: &[&str]| {
        let (ran, most) = thread::scope(|scope| {
            let call = scope.spawn(|| production.space.run(args));
            let mut most = 0;
            while !call.is_finished() {
                most = production.admin.value(most_held).parse::<u32>().unwrap().max(most);
                thread::sleep(std::time::Duration::from_millis(2));
            }
            (call.join().unwrap(), most)
        });
        assert!(most < FEW_LOCKS, "{args:?} held {most} locks");
        assert!(!production.cluster.log().contains("out of shared memory"), "{args:?}");
        ran.ok()
    };

    for (kind, count) in [("k2", "2\n"), ("K2", "0\n")] {
        for relation in ["ev", "above"] {
            let sql = format!("SELECT count(*) FROM {relation} WHERE day = 7 AND kind = '{kind}'");
            run(&["query", &sql, "--checks", "all"]).prints(count);
        }
    }
    production
        .admin
        .execute("INSERT INTO ev SELECT 9, 'many' FROM generate_series(1, 9000); ANALYZE ev_9");
    run(&["query", "SELECT * FROM ev WHERE day = 9", "-o", "day.tsv", "--jobs", "2"])
        .says("9010 rows")
        .says("2 jobs");
    // One stream takes 320 locks, and the server has room for few more.
    run(&["query", "SELECT * FROM ev WHERE day < 80", "-o", "days.tsv", "--jobs", "8"])
        .says("each job would lock too many");
    let in_views = run(&["find", "row 7", "above", "few", "--json"]).json();
    assert_eq!(in_views["unsearched"], serde_json::json!(["above"]));
    let found = run(&["find", "k3", "ev", "--budget", "10m", "--json"]).json();
    assert_eq!(
        (&found["complete"], &found["items"][0]["count"]),
        (&true.into(), &(PARTITIONS * 2).into())
    );
    assert!(run(&["schema", "--budget", "30s"]).stdout.contains("k3"));
    run(&["doctor"]);
}
