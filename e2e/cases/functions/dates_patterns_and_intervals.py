"""Date arithmetic across a change of clocks, Java patterns, lenient text, and their errors."""

from itertools import batched

from pyspark.errors import PySparkException

ANSWERED = r"""
d+i
i+d
d-d
t-t
t-d
n-t
d+y
d-y
d+dd
d-dd
d+h
t+h
t+dd
t-y
t+c
d-c
s+h
s-d
d+null
y*2.5
y/5
h*1.5
h/7
h/0.3d
c*2.5
c/2
try_add(d,i)
try_divide(h,0)
timestamp'2024-11-04 00:00:00'-timestamp'2024-11-03 00:00:00'
n-timestamp'2024-07-01 00:00:00'
months_between(t,d)
months_between(d,t,false)
next_day(d,'TH')
trunc(d,'week')
trunc(d,'dd')
date_trunc('quarter',t)
date_trunc('millisecond',t)
weekofyear('2021-01-03')
extract(yearofweek from date'2021-01-03')
extract(second from t)
extract(hour from h)
extract(day from c)
timestampadd(hour,24,t)
timestampadd(hour,23,t)
timestampadd(month,1,d)
timestampadd(day,1,t)
timestampdiff(month,d,timestamp'2024-02-29 00:00:00')
timestampdiff(hour,t,timestamp'2024-03-11 00:00:00')
timestampdiff(year,t,'2020-03-09 03:00:00')
time_bucket(interval 1 day,t)
time_bucket(interval 7 hour,t)
time_bucket(interval 5 month,t)
time_bucket(interval 36 hour,timestamp'2024-07-01 12:00:00')
time_bucket(interval 5 hour,timestamp'2024-07-01 12:00:00')
date_format(t,'VV z zzzz O OOOO X XX XXX XXXX XXXXX x xxx Z ZZZZ ZZZZZ')
date_format(date'-0044-03-15','yyyy G|y')
date_format(date'-0044-03-15','yyyy yy XXXXX')
date_format(date'12345-01-01','yyyy y')
date_format(d,"''h'o''c' [H]")
date_format(d,'')
date_format(date'2024-01-20','F')
try_to_timestamp('20240102030405123','yyyyMMddHHmmssSSS')
try_to_timestamp('2024-1-2','yyyy-MM-dd')
try_to_timestamp('2024-02-30','yyyy-MM-dd')
try_to_timestamp('24 jan 5','yy MMM d')
try_to_timestamp('January','MMM')
try_to_timestamp('12:00 am','hh:mm a')
try_to_timestamp('12:00','hh:mm')
try_to_timestamp('13:00 PM','HH:mm a')
try_to_timestamp('24:00','HH:mm')
try_to_timestamp('2024 366','yyyy DDD')
try_to_timestamp('2024-01-01 PST','yyyy-MM-dd z')
try_to_timestamp('2024-07-01 10 EST','yyyy-MM-dd HH z')
try_to_timestamp('2024-07-01 10 UTC','yyyy-MM-dd HH z')
try_to_timestamp('2024-07-01 10 KST','yyyy-MM-dd HH z')
try_to_timestamp('2024-07-01 10 CST','yyyy-MM-dd HH z')
try_to_timestamp('2024-07-01 10 PDT','yyyy-MM-dd HH z')
try_to_timestamp('2024 +0900','yyyy Z')
try_to_timestamp('2024 Z','yyyy Z')
try_to_timestamp('2024 +09','yyyy X')
try_to_timestamp('2024 +0930','yyyy X')
try_to_timestamp('2024 Asia/Seoul','yyyy VV')
try_to_timestamp('2024 GMT+9','yyyy O')
try_to_timestamp('1.5','s.SSS')
try_to_timestamp('1.1234','s.SSS')
try_to_timestamp('2024-01-01 ','yyyy-MM-dd')
try_to_timestamp('2024-01-01','yyyy-MM-dd[ HH]')
try_to_timestamp('12345','yyyy')
try_to_timestamp('+12345','yyyy')
try_to_timestamp('1122024','Mddyyyy')
try_to_timestamp('01022024','ddMMyyyy')
try_to_timestamp('44 BC','y G')
try_to_timestamp('30','mm')
try_to_timestamp('PM','a')
try_to_timestamp('','')
try_to_timestamp('1 2','H s')
unix_timestamp(n)
unix_timestamp('1969-12-31 15:59:59.5','yyyy-MM-dd HH:mm:ss.S')
to_timestamp(n,'y')
to_timestamp_ntz(t,'y')
to_timestamp_ntz(d,'y')
to_date(t,'y')
to_date(n,'y')
to_timestamp(1.5)
to_date(20240101,'yyyyMMdd')
to_timestamp(null)
from_unixtime('1','y')
try_cast('2024' as timestamp)
try_cast('2024-1-2T3' as timestamp)
try_cast('2024-1-2 3:4Z' as timestamp)
try_cast('2024-1-2 3:4:5Z' as timestamp)
try_cast('2024-1-2 3:4:5. UTC' as timestamp)
try_cast('2024-1-2 3:4:5.1234567891+1:2' as timestamp)
try_cast('2024-1-2T' as timestamp)
try_cast('2024-1-2  3:4:5' as timestamp)
try_cast('2024-1-2 3:' as timestamp)
try_cast('2024-1-2 3:4:5 PST' as timestamp)
try_cast('2024-1-2 3:4:5 EST' as timestamp)
try_cast('2024-1-2Z' as timestamp)
try_cast('2024-1 ' as date)
try_cast('2024-1 x' as date)
try_cast('2024-1-2 x' as date)
try_cast('224-1-2' as date)
try_cast('2024-1-2x' as date)
try_cast('1800-01-01 00:00:00Z' as timestamp)
try_cast('2024-1-2 3:4:60' as timestamp)
try_cast('1 2:3:4.5' as interval day to second)
try_cast('-1-11' as interval year to month)
try_cast('100:59' as interval hour to minute)
try_cast("interval -'1' day" as interval day)
try_cast('1 2' as interval day)
cast('1 day 2.5 seconds' as interval)
interval '1 week 3 hours'
interval '2 years'
interval 1.5 seconds 3 milliseconds
make_timestamp(2024,3,10,2,30,60)
make_timestamp(2024,1,1,1,1,1.5,'Asia/Seoul')
make_timestamp(d)
make_interval(1,2,3,4,5,6,7.5)
make_dt_interval(1,2,3,4.5)
timestamp_seconds(1.5)
timestamp_seconds(double('nan'))
timestamp_seconds(1e30)
unix_millis(timestamp'1960-01-01 00:00:00.0005')
from_utc_timestamp(t,'+9')
to_utc_timestamp(t,'Europe/London')
convert_timezone('Asia/Seoul',n)
hour('10:30:00')
dayofweek(d)
monthname(t)
last_day(t)
date_diff(d,s)
"""
DOUBTFUL = r"""
h/0
y*2147483647
h*1e30
h*double('nan')
d+make_interval(0,0,0,0,1)
t+interval 106751991 days
date'5881580-07-11'+1
add_months(date'5881580-07-11',1)
date_add(d,s)
date_add(d,'x')
next_day(d,'x')
timestampadd(year,1000000,t)
timestampdiff(dayofyear,t,t)
date_format(d,'YYYY')
date_format(d,'u')
date_format(d,'MMMMM')
date_format(d,'yyyyyyy')
date_format(d,'ddd')
date_format(d,'aa')
date_format(d,'b')
date_format(d,'n')
date_format(d,'B')
date_format(d,'{')
date_format(d,"'")
date_format(d,'V')
date_format(d,'SSSSSSSSSS')
to_date('Mon','E')
try_to_date('1','YYYY')
date_format(d,'T')
to_timestamp_ntz('2024 +09','yyyy X')
to_date('2024-02-30','yyyy-MM-dd')
to_timestamp('x')
to_timestamp('999999','y')
from_unixtime(9223372036854775807)
cast('1-12' as interval year to month)
cast('x' as interval day)
cast('x' as interval year)
cast('1 25' as interval day to hour)
cast("INTERVAL '1' DAY" as interval hour)
interval '1 month 1 day'
make_date(2023,2,29)
make_timestamp(2024,1,1,1,1,60.5)
make_timestamp(2024,1,1,1,1,1,'x')
try_make_timestamp(2024,1,1,1,1,1,'x')
make_interval(2147483647)
make_dt_interval(2147483647)
make_ym_interval(2147483647)
timestamp_seconds(1.1234567)
timestamp_seconds(9223372036854775807)
from_utc_timestamp(t,'x')
make_time(1,2,3)
year(i)
"""

spark.conf.set("spark.sql.session.timeZone", "America/Los_Angeles")
base = spark.sql(
    "SELECT date'2024-01-31' d, timestamp'2024-03-09 02:30:03.123456' t, timestamp_ntz'2024-01-31 01:02:03' n,"
    " '2024-01-01' s, 1 i, interval 1 year y, interval 1 day dd, interval 25 hour h, make_interval(1, 2, 0, 3) c,"
    """ parse_json('{"a":1,"b":[1.50,"x",null],"c":{"d":1e3}}') v"""
)


def show(expressions):
    df = base.selectExpr(*expressions)
    names = [f"c{position}" for position in range(len(expressions))]
    values = df.toDF(*names).selectExpr(*[f"cast({name} AS string)" for name in names]).first()
    for field, value in zip(df.schema, values, strict=True):
        print(repr(field.name), field.dataType.simpleString(), field.nullable, repr(value))


for expressions in batched(ANSWERED.strip().splitlines(), 40):
    show(expressions)
for expression in DOUBTFUL.strip().splitlines():
    try:
        show([expression])
    except PySparkException as e:
        print(expression, type(e).__name__, e.getCondition())
