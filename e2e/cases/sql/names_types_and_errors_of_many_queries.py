"""Each query's column names, types, nullability and rows, or its error."""


def show(label, make):
    try:
        df = make()
        if not hasattr(df, "schema"):
            print(label, "=>", df); return
        rows = [tuple(r) for r in df.collect()]
        if "order by" not in label.lower() and "orderBy" not in label and "sort" not in label:
            rows.sort(key=repr)
        print(label, "=>", [(f.name, f.dataType.simpleString() + ("" if f.nullable else "!")) for f in df.schema], rows)
    except Exception as e:
        print(label, "=>", type(e).__name__, e.getCondition() if hasattr(e, "getCondition") else "")


spark.sql("CREATE OR REPLACE TEMP VIEW e AS SELECT * FROM VALUES (1,'ann','x',10,NULL),(2,'bob','x',20,1),(3,'cy','y',20,1),(4,'di',NULL,NULL,2),(5,'ed','z',5,3) t(id,name,dept,pay,boss)")
spark.sql("CREATE OR REPLACE TEMP VIEW d AS SELECT * FROM VALUES ('x','Seoul',100),('y','Busan',NULL),('w','Jeju',7) t(dept,city,budget)")
spark.sql("CREATE OR REPLACE TEMP VIEW n AS SELECT 1 k, named_struct('a',1,'b',named_struct('c',2,'d','q')) s, array(named_struct('p',1,'q','u'),named_struct('p',2,'q','v')) xs, map('a',1) m, timestamp'2024-01-01 10:07:00' ts")

for text in r"""
select e.*, city from e join d using (dept)
select * from e full join d using (dept)
select e.dept, d.dept, dept from e right join d using (dept)
select d.* from e left join d using (dept)
select * from e natural join d
select * from e natural left join d where d.dept is null
select * from e left semi join d on e.dept = d.dept
select * from e anti join d using (dept)
select count(*) from e, d where e.dept = d.dept
select count(*) from e cross join d
select a.name, b.name from e a left join e b on a.boss = b.id and b.pay > 10
select name from e a join d on a.dept = d.dept join e b on b.id = a.id
select dept from e, d
select * from (select id from e) order by 1 desc limit 2
select name from e order by pay desc nulls first, id
select name n from e order by length(n), name
select distinct dept from e order by dept
select distinct dept from e order by id
select distinct upper(dept) from e order by upper(dept)
select dept, count(*) from e group by dept order by count(*) desc, dept
select dept, sum(pay) pay from e group by dept having pay > 10
select dept, sum(pay) pay from e group by dept having sum(pay) > 10 order by pay
select sum(pay) from e having count(*) > 1
select 1 from e having true
select dept from e group by dept order by pay
select upper(dept) u, count(*) from e group by u
select upper(dept), count(*) from e group by upper(dept) order by upper(dept)
select pay + 1 + id from e group by pay + 1, id
select id + pay from e group by pay + id
select dept, pay from e group by dept
select dept, grouping(dept), grouping_id(), sum(pay) from e group by rollup(dept) order by grouping(dept), dept
select dept, boss, count(*) from e group by cube(dept, boss) having grouping_id(dept, boss) = 1
select dept, boss, count(*) from e group by dept, rollup(boss)
select dept, count(*) from e group by grouping sets ((dept), (dept), ())
select dept, boss, count(*) from e group by dept, boss grouping sets ((dept), (boss))
select coalesce(dept,'all'), id + 1, count(*) from e group by rollup(dept, id)
select count(*) from e where false group by rollup(dept)
select count(*) from e group by ()
select count(distinct dept, pay), count(distinct pay), sum(distinct pay), count(1) filter (where id > 2) from e
select count(e.*) from e
select count() from e
select dept, sum(sum(pay)) over (order by dept) from e group by dept
select id, sum(pay) over w, rank() over w from e window w as (partition by dept order by pay)
select id, sum(pay) over (order by id rows between 1 preceding and 1 following) from e
select id, sum(pay) over (order by id rows 2 preceding) from e
select id, count(*) over (order by pay range between 5 preceding and current row) from e
select id, count(*) over (order by pay desc range between current row and 10 following) from e
select id, lag(pay) ignore nulls over (order by id), lead(pay, 2, -1) over (order by id), first(boss) ignore nulls over (order by id) from e
select id, nth_value(pay, 2) over (order by id), ntile(2) over (order by id), cume_dist() over (order by pay), percent_rank() over (order by pay) from e
select id, rank() over (order by sum(pay) over (partition by dept)) from e
select id from e order by rank() over (order by -id)
select id, sum(pay) filter (where id > 1) over () from e
select id, row_number() over (order by id) r from e qualify r < 3
select count(*) over (order by ts range between interval 1 hour preceding and current row) from n
select id from e where pay > (select avg(pay) from e)
select id, (select city from d where d.dept = e.dept) from e
select id, (select max(pay) from e i where i.dept = e.dept) - pay from e
select id from e where exists (select 1 from e b where b.boss = e.id) or id = 5
select id from e where dept not in (select dept from d)
select id, dept in (select dept from d), pay in (select budget from d) from e
select id from e where (dept, pay) in (select dept, max(pay) from e group by dept)
select dept, sum(pay) from e group by dept having sum(pay) > (select min(budget) from d)
select dept, (select count(*) from d where d.budget > e.pay) c from e group by dept
select sum((select 1)) from e
select id from e order by (select budget from d where d.dept = e.dept), id
select e.id, d.city from e left join d on e.dept = d.dept and d.budget in (select 100)
select id from e where id in (select id, pay from e)
select (select id, pay from e)
select id from e where pay > all (select 1)
select * from e, lateral (select pay * 2 as p2) where p2 > 20
select id, x from e, lateral explode(array(id, pay)) t(x) where id < 3
select id, col from e left join lateral explode(filter(array(id), x -> x > 3))
select id from e a where exists (select 1 from d where exists (select 1 from e b where b.dept = d.dept) and d.dept = a.dept)
select id from e union select pay from e
select id from e union all select 1.5
select name from e union all select 1
select dept from e intersect select dept from d
select dept from e except select dept from d
select pay from e intersect all select 20 from e
select pay from e except all select 20
select dept from e minus select 'x' order by 1
(select id from e order by id limit 1) union all (select id from e order by id desc limit 1)
select 1 union select 2 intersect select 2
select id from e union all select id from e order by e.id limit 3
with a as (select 1 x), b as (select x + 1 y from a) select * from a, b
with a as (select id from e) select count(*) from a x join a y on x.id < y.id
with e as (select 9 id) select * from e
select * from (with a as (select 1 x) select * from a)
with recursive r(n) as (select 1 union all select n + 1 from r where n < 5) select sum(n) from r
values (1, 'a'), (2, null)
values 1, 2
select * from values (1), (2.5) as t(x)
select * from values (1), ('a')
select * from values (1, 2), (3)
select * from (values (1 as a, 2 as b))
table d
select s.a, s.b.c, xs.p, xs[0].q, m['a'], m.a, n.s.b.* from n
select s.* from n
select * except (s.b.c, xs, ts) from n
select struct(*) from d
select s.zz from n
select zz.* from n
select k, inline(xs) from n
select k, explode(m) as (a, b) from n
select explode(xs).p from n
select k, t.* from n lateral view explode(m) t
select window(ts, '10 minutes').start, count(*) from n group by window(ts, '10 minutes')
select window.start from n group by window(ts, '10 minutes', '5 minutes')
select id from e distribute by dept sort by id
select id from e limit 2 offset 4
select id from e order by id limit all
select id from e limit 1 + 1
select id from e limit 1L
select id as `a b`, name `order`, pay value, boss end from e where id = 1
select left(name, 1) left, right(name, 1) from e where id = 1
select 1 as from
select case when pay > 10 then 'h' when pay is null then null else 'l' end, case dept when 'x' then 1 end from e
select id between 2 and 3, id not between 2 and 3, id not in (1, 2), name not like 'a%', name rlike '^b', pay is not null, pay is not distinct from 20 from e where id = 2
select -id, +id, - -id, ~id, id div 2, id % 2, id & 1, id | 4, id << 1, not id = 1, id <> 1, id != 1, name || dept from e where id = 2
select cast(id as string), cast(id as decimal(5,2)), try_cast(name as int), id::double, cast(array(id) as array<string>), double(id), string(id) from e where id = 2
select cast(s as struct<x:int,y:struct<c:long,d:string>>), cast(m as map<string,double>) from n
select trim(leading 'a' from 'aab'), trim(trailing from 'a '), trim('a' from 'aba'), trim(both 'a' from 'aba'), substring('hello' from 2 for 2), position('l' in 'hello'), overlay('hello' placing 'X' from 2), extract(month from date'2024-03-04')
select interval '1-2' year to month, interval '1 2:3:4' day to second, interval 2 weeks, interval '3' day, interval '1 day 2 hours', interval -1 hour, -interval 1 year
select interval 1 month 1 day
select date'2024-01-31' + interval 1 month, timestampdiff(day, date'2024-01-01', date'2024-02-01'), dateadd(day, 1, date'2024-01-01'), datediff(date'2024-01-02', date'2024-01-01')
select x'4142', 1e-2, .5, 1., 10BD, 9223372036854775808, -2147483648, 0.10, 1.0E10D
select 128Y
select 'it''s', "a""b", 'a\tb', '\u0041', 'a\\b', '\%'
select current_date is not null, current_database(), current_catalog()
select 1 /* c /* d */ */ + 1 -- e
select 1;
select
select * 
select * from e e1 e2
select id from e group by 2
select id from e order by 0
select sum(id) from e where sum(id) > 1
select id from e where rank() over (order by id) = 1
select max(rank() over (order by id)) from e
select id from e join d on 1
select nope(1)
select upper(1, 2)
select e.nope from e
select nope.id from e
select * from nope
select * from nope(1)
select percentile_cont(0.5) within group (order by pay), percentile_disc(0.5) within group (order by pay desc), mode() within group (order by pay) from e
select * from (select dept, boss, pay from e) pivot (count(*) for boss in (1, 2 as two))
select * from (select dept, boss, name from e) pivot (max(name) m, count(*) c for boss in (1, 9))
select * from (select id, dept, boss, pay from e) pivot (sum(pay) for (dept, boss) in (('x', 1) as a, ('y', 1)))
select * from (select id, pay, boss from e) unpivot (v for k in (pay, boss as b)) u where u.id < 3
from e select id where id < 2
from e |> where pay > 5 |> select dept, pay |> aggregate max(pay) m group by dept |> order by dept desc |> limit 1
from e |> set nope = 1
from e |> extend pay * 2 p |> drop name, boss |> join d using (dept) |> select id, p, city
select dept, sum(pay) s, s + 1 from e group by dept
select rand(1) r, r = r from range(2)
select transform(array(1), x -> x + id), exists(array(1), id -> id > 0), aggregate(array(1,2), 0, (a, b) -> a + b) from e where id = 2
select parse_json('{"a":{"b":[1]}}'):a.b[0]::int
select id from e order by all desc
select dept, boss, count(*) from e group by all
select /*+ coalesce(1) */ /*+ broadcast(zz) */ id from e
select array(1,2)[5]
select * from explode(array(1,2)) t(a)
select * from stack(2, 1, 2, 3)
select * from json_tuple('{"a":1}', 'a')
select any_value(id), first(name), last(name) from e where id = 1
select spark_catalog.default.e.id from e
select 1 in (1, null), 2 in (1, null), null is unknown, true is not false, (1, 2) = (1, 2), (1, 2) in ((1, 2), (3, 4))
select `id` + 1, E.ID from e E where id = 1
select ts - interval 1 day * 2, ts > '2024-01-01' from n
select id from e where name in ('ann') and not (pay is null or pay < 0)
select if(id > 1, 'a', 'b'), nvl(pay, 0), nullif(id, 1), ifnull(dept, '-') from e where id = 4
select dept, array_sort(collect_list(name)) from e group by 1
select dept, explode(collect_list(id)) from e group by dept
select count(*), max(id) from e where false
select id from e where id = '2' or name = 5
""".strip().splitlines():
    show(text, lambda: spark.sql(text))
