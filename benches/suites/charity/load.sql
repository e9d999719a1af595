-- Brightwater Trust: CRM mirror, old donor database and grants spreadsheets, as at 31 December 2024
CREATE FUNCTION zh(s text, i bigint, n int) RETURNS int LANGUAGE sql IMMUTABLE
  RETURN ('x' || substr(md5(s || '#' || i::text), 1, 7))::bit(28)::int % n;
CREATE FUNCTION zp(s text, i bigint, a text[]) RETURNS text LANGUAGE plpgsql IMMUTABLE
  AS 'BEGIN RETURN a[1 + zh(s, i, cardinality(a))]; END';
CREATE FUNCTION zid(p text, i bigint) RETURNS text LANGUAGE sql IMMUTABLE RETURN p || '4J' || lpad(i::text, 10, '0');

CREATE TABLE sf_user AS SELECT zid('005',i) id, zp('uf',i,'{Amy,Ben,Carys,Dev,Ellie,Femi}')||' '||zp('ul',i,'{Ward,Price,Shah,Cole,Reid}') name, zp('ud',i,'{Supporter Care,Fundraising,Finance,Grants}') department, i%3<>0 isactive FROM generate_series(1,30) i;
CREATE TABLE sf_recordtype (id text PRIMARY KEY, sobjecttype text, name text);
INSERT INTO sf_recordtype SELECT zid('012',n), 'Opportunity', t FROM unnest('{Donation,Regular Gift,Legacy,Trust Grant,Event Ticket,Gift in Kind}'::text[]) WITH ORDINALITY x(t,n);
CREATE TABLE sf_account (id text PRIMARY KEY, name text, type text, isdeleted boolean);
INSERT INTO sf_account SELECT zid('001',i), zp('an',i,'{Alder,Bramley,Corbett,Dunmore,Elgin,Fairlie,Garside,Hollis,Ingram,Jessop}')||' '||zp('am',i,'{Family,Memorial,Community,Charitable,Education}')||' '||zp('ao',i,'{Trust,Foundation,Fund}'), zp('at',i,'{Trust,Foundation,trust,NULL}'), false FROM generate_series(1,90) i;
CREATE TEMP TABLE z_p AS SELECT i, date '2015-01-01'+zh('j',i,3550) d0, 200+zh('sp',i,2600) span, i<=900 dup, i<=200 dup2 FROM generate_series(1,6000) i;
CREATE TABLE sf_contact (id text PRIMARY KEY, firstname text, lastname text, email text, mailingpostalcode text, merged_into__c text, deceased__c boolean, hasoptedoutofemail boolean,
 gift_aid__c boolean, legacy_urn__c text, total_giving__c numeric(12,2), createddate timestamp, isdeleted boolean);
INSERT INTO sf_contact SELECT zid('003',i+6000*g), zp('f',i,'{Margaret,John,Susan,David,Fatima,Alan,Joan,Chris,Nia,Robert,Anjali,Paul,Wendy,Sam,Olu,Claire}'), zp('l',i,'{Davies,Thomas,Green,Hall,Begum,Lewis,King,Morgan,Scott,Adeyemi,Bell,Cooper,Gill,Ross,Young,Hunt,Fox,Webb}'),
 CASE zh('e',i+6000*g,20) WHEN 0 THEN NULL WHEN 1 THEN '' WHEN 2 THEN zp('eb',i,'{none,n/a,no email}') ELSE 'supporter'||i||'@example.org' END, zp('pc',i,'{BS,bs,CF,GL,BA}')||(1+i%20)||' '||i%9||zp('pd',i,'{AA,HT,RW}'),
 CASE g WHEN 1 THEN zid('003',i) WHEN 2 THEN zid('003',i+6000) END, CASE WHEN g=0 AND d0+span<date '2024-06-01' AND i%14=0 THEN true WHEN i%4=0 THEN NULL ELSE false END, zh('oo',i,9)=0, zh('ga',i,2)=0,
 CASE WHEN g=0 AND d0<date '2018-07-01' THEN lpad(i::text,7,'0') END, NULL, greatest(d0,date '2018-07-01')+time '09:00', false
 FROM z_p, generate_series(0,2) g WHERE g=0 OR (g=1 AND dup) OR (g=2 AND dup2);
INSERT INTO sf_contact (id,firstname,lastname,createddate,isdeleted) VALUES (zid('003',99999),NULL,'Anonymous','2018-07-01',false);
INSERT INTO sf_contact (id,firstname,lastname,email,createddate,isdeleted) SELECT zid('003',20000+i),'Web','Signup','signup'||i||'@example.org',timestamp '2021-03-04'+i*interval '1 minute',true FROM generate_series(1,120) i;
CREATE FUNCTION zc(i int, u bigint) RETURNS text LANGUAGE sql IMMUTABLE RETURN zid('003', i + 6000 * CASE WHEN i<=200 THEN zh('w',u,3) WHEN i<=900 THEN zh('w',u,2) ELSE 0 END);

CREATE TABLE sf_consent__c (id text PRIMARY KEY, contact__c text, channel__c text, status__c text, captured__c timestamp, source__c text);
INSERT INTO sf_consent__c SELECT zid('a0C',i*10+9-k), zc(i,i*10+k), zp('ch',i*10+k,'{Email,Email,Email,E-mail,Post,Phone}'), zp('cs',i*10+k,'{Opt-in,Opt-in,Opt-out}'),
 s+(date '2024-12-31'-s)*(k*100+zh('cd',i*10+k,100))/400+time '10:00'+k*interval '7 minutes', zp('co',i+k,'{Web form,Reply slip,Phone call,Preference centre}') FROM z_p, LATERAL (SELECT greatest(d0,date '2018-07-01') s) q, generate_series(0,zh('cn',i,4)) k;
INSERT INTO sf_consent__c SELECT zid('a0C',900000+i), zid('003',20000+i), 'Email', 'Opt-in', timestamp '2021-03-04'+i*interval '1 minute', 'Web form' FROM generate_series(1,120) i;

CREATE TABLE sf_campaign (id text PRIMARY KEY, name text, parentid text, startdate date, actualcost numeric(10,2), isactive boolean);
INSERT INTO sf_campaign SELECT zid('701',y*100+a*10+k), (ARRAY['Spring Appeal','Summer Challenge','Christmas Appeal'])[a]||' '||y||(ARRAY['',' - Mail',' - Digital'])[k+1], CASE WHEN k>0 THEN zid('701',y*100+a*10) END, make_date(y,a*4-3,1), 500+zh('cc',y*100+a*10+k,4000), y>2021 FROM generate_series(2018,2024) y, generate_series(1,3) a, generate_series(0,2) k;
CREATE TABLE sf_general_accounting_unit__c (id text PRIMARY KEY, name text, restricted__c boolean);
INSERT INTO sf_general_accounting_unit__c SELECT zid('a0G',n), t, n>1 FROM unnest('{General,Young People,Older People,Food & Fuel,Covid Response}'::text[]) WITH ORDINALITY x(t,n);
CREATE TABLE sf_recurring_donation__c (id text PRIMARY KEY, contact__c text, amount__c numeric(9,2), installment_period__c text, date_established__c date, status__c text);
CREATE TEMP TABLE z_rg AS SELECT i, d0, d0+span+400 d1, st, zp('ra',i,'{3,5,5,8,10,10,15,25}')::numeric*CASE st WHEN 1 THEN 1 WHEN 3 THEN 2 ELSE 10 END amt FROM (SELECT *, zp('rp',i,'{1,1,1,1,1,3,12}')::int st FROM z_p WHERE zh('rg',i,7)=0) x;
INSERT INTO sf_recurring_donation__c SELECT zid('a09',i), zc(i,i), amt, CASE st WHEN 1 THEN zp('rm',i,'{Monthly,Monthly,monthly}') WHEN 3 THEN 'Quarterly' ELSE zp('ry',i,'{Yearly,Annual}') END, d0, CASE WHEN d1>date '2024-12-31' OR i%3=0 THEN 'Active' ELSE zp('rs',i,'{Lapsed,Closed}') END FROM z_rg;

CREATE TEMP TABLE z_g AS SELECT (row_number() OVER (ORDER BY d,u))::int n, *, zh('x',u,100) x FROM (
 SELECT i, i*1000+k u, d0+CASE WHEN k=0 THEN 0 ELSE zh('gd',i*1000+k,span) END d, CASE WHEN zh('gt',i*1000+k,40)<35 THEN 1 WHEN zh('gt',i*1000+k,40)<39 THEN 5 ELSE 6 END rt, zp('am',i*1000+k,'{5,10,10,15,20,20,25,30,50,50,75,100,250,500}')::numeric amt FROM z_p, generate_series(0,zh('gn',i,8)) k
 UNION ALL SELECT i, i*1000+100+m, (d0+m*interval '1 month')::date, 2, amt FROM z_rg, generate_series(0,119,st) m WHERE d0+m*interval '1 month'<=d1
 UNION ALL SELECT 99999, 7000000+k, date '2015-01-01'+zh('ad',k,3650), 1, 5+zh('aa',k,20000)/100.0 FROM generate_series(1,1200) k
 UNION ALL SELECT NULL, 8000000+k, date '2015-01-01'+zh('td',k,3650), CASE WHEN k%5=0 THEN 3 ELSE 4 END, 2000+zh('ta',k,90)*500 FROM generate_series(1,330) k) y WHERE d<=date '2024-12-31';
CREATE TABLE dm_gifts (gift_no int PRIMARY KEY, urn int, gift_date varchar(10), gift_type varchar(4), amt numeric(11,2), batch_no int, reversed varchar(1));
INSERT INTO dm_gifts SELECT n, coalesce(i,50001+u%90), to_char(d,'DD/MM/YYYY'), (ARRAY['DON','DD','LEG','TRU','TKT','GIK'])[rt], amt, 1+(d-date '2015-01-01')/7, CASE WHEN x<4 THEN 'Y' WHEN x<50 THEN 'N' END FROM z_g WHERE d<date '2018-07-01' ORDER BY n;
CREATE TABLE dm_donors AS SELECT legacy_urn__c::int urn, upper(lastname) surname, left(firstname,1) inits, mailingpostalcode pcode, CASE WHEN gift_aid__c THEN 'Y' ELSE 'N' END ga FROM sf_contact WHERE legacy_urn__c IS NOT NULL
 UNION ALL SELECT 50000+right(id,4)::int, upper(name), NULL, NULL, 'N' FROM sf_account UNION ALL SELECT 99999,'ANONYMOUS',NULL,NULL,'N';
CREATE TABLE dm_codes (code varchar(4), meaning varchar(40));
INSERT INTO dm_codes VALUES ('DON','Donation'),('DD','Regular gift by direct debit'),('LEG','Legacy'),('TRU','Trust grant'),('TKT','Event ticket'),('GIK','Gift in kind');
CREATE TABLE dm_batches AS SELECT batch_no, count(*) items, sum(amt) control_total FROM dm_gifts GROUP BY 1;
CREATE TABLE sf_opportunity (id text PRIMARY KEY, recordtypeid text, contact__c text, accountid text, campaignid text, recurring_donation__c text, stagename text, closedate date, amount numeric(12,2), payment_method__c text, legacy_gift_no__c text, isdeleted boolean);
INSERT INTO sf_opportunity SELECT zid('006',n), zid('012',rt), CASE WHEN i IS NOT NULL THEN zc(i,u) END, CASE WHEN i IS NULL THEN zid('001',1+u%90) END,
 CASE WHEN rt IN (1,5) AND d>=date '2018-07-01' AND u%5<>0 THEN zid('701',extract(year FROM d)::int*100+(extract(month FROM d)::int+3)/4*10+n%3) END, CASE WHEN rt=2 THEN zid('a09',i) END,
 CASE WHEN x<4 THEN 'Closed Lost' WHEN x<7 AND rt<>2 AND d>=date '2018-07-01' THEN 'Pledged' WHEN d<date '2021-02-01' AND n%3>0 THEN 'Posted' ELSE 'Closed Won' END, d, amt,
 CASE WHEN rt=2 THEN 'Direct Debit' WHEN rt=6 THEN NULL WHEN i IS NULL THEN 'BACS' WHEN i=99999 THEN 'Cash' ELSE zp('pm',u,'{Card,Card,Card,Cheque,Cash,CAF Voucher,JustGiving,Payroll Giving}') END, CASE WHEN d<date '2018-07-01' THEN n::text END, false
 FROM z_g WHERE d>=date '2018-07-01' OR (d>=date '2017-01-01' AND x>=4 AND (rt=2 OR amt>=50)) ORDER BY n;
INSERT INTO sf_opportunity SELECT zid('006',right(id,9)::int+500000), recordtypeid, contact__c, accountid, campaignid, recurring_donation__c, stagename, closedate, amount, payment_method__c, NULL, true FROM sf_opportunity WHERE legacy_gift_no__c IS NULL AND zh('dl',right(id,9)::int,45)=0;
CREATE INDEX ON sf_opportunity (contact__c);
CREATE TABLE sf_refund__c (id text PRIMARY KEY, opportunity__c text, amount__c numeric(12,2), refund_date__c date, reason__c text);
INSERT INTO sf_refund__c SELECT zid('a0R',n*2+k), zid('006',n), CASE WHEN x=10 THEN amt ELSE round(amt/4,2) END, d+20+k*25, zp('rr',n,'{Donor request,Keyed wrong amount,Chargeback}') FROM z_g, generate_series(0,1) k WHERE d BETWEEN date '2018-07-01' AND date '2024-11-01' AND rt IN (1,2,5) AND (x=11 OR (x IN (10,12) AND k=0));
UPDATE sf_contact c SET total_giving__c=t FROM (SELECT contact__c, sum(amount) t FROM sf_opportunity WHERE closedate<date '2022-05-01' GROUP BY 1) s WHERE s.contact__c=c.id;
CREATE TABLE sf_gift_aid_declaration__c (id text PRIMARY KEY, contact__c text, covers_from__c date, covers_to__c date, method__c text, status__c text);
INSERT INTO sf_gift_aid_declaration__c SELECT zid('a0D',i*2+k), zc(i,i*2+k), CASE WHEN i%3=0 THEN d0+200 ELSE d0-1461 END+k*300, CASE WHEN zh('de',i+k,6)=0 AND d0+900<date '2024-12-31' THEN d0+900 END, zp('dm',i+k,'{Written,Online,Oral}'), CASE WHEN zh('dv',i*2+k,14)=0 THEN 'Invalid' ELSE 'Valid' END
 FROM z_p, generate_series(0,1) k WHERE zh('dd',i,10)<6 AND (k=0 OR i%5=0) AND NOT (i%3=0 AND d0+200+k*300>date '2024-12-31');
CREATE INDEX ON sf_gift_aid_declaration__c (contact__c);
ANALYZE sf_opportunity, sf_gift_aid_declaration__c, sf_refund__c;
CREATE TABLE hmrc_claim (claim_ref text PRIMARY KEY, submitted date, outcome text);
INSERT INTO hmrc_claim SELECT 'GA'||to_char(q,'YYYY"Q"Q'), (q+interval '3 months 20 days')::date, CASE WHEN q IN (timestamp '2022-10-01',timestamp '2023-10-01') THEN 'REJECTED' WHEN q=timestamp '2024-07-01' THEN 'SUBMITTED' ELSE 'PAID' END FROM generate_series(timestamp '2018-07-01',timestamp '2024-07-01',interval '3 months') q;
INSERT INTO hmrc_claim VALUES ('GA2022Q4R','2023-03-14','PAID');
CREATE TABLE hmrc_claim_line (claim_ref text REFERENCES hmrc_claim, gift_ref text, gift_amount numeric(12,2));
INSERT INTO hmrc_claim_line SELECT 'GA'||to_char(closedate,'YYYY"Q"Q'), id, amount FROM sf_opportunity o WHERE closedate BETWEEN date '2018-07-01' AND date '2024-09-30' AND NOT isdeleted AND stagename IN ('Posted','Closed Won') AND right(recordtypeid,1) IN ('1','2') AND payment_method__c IN ('Card','Cheque','Cash','Direct Debit') AND zh('cl',right(id,9)::int,15)>0
 AND id NOT IN (SELECT opportunity__c FROM sf_refund__c) AND EXISTS (SELECT 1 FROM sf_gift_aid_declaration__c g WHERE g.contact__c=o.contact__c AND status__c='Valid' AND closedate BETWEEN covers_from__c AND coalesce(covers_to__c,date '2999-01-01'));
INSERT INTO hmrc_claim_line SELECT 'GA2022Q4R', gift_ref, gift_amount FROM hmrc_claim_line WHERE claim_ref='GA2022Q4' AND right(gift_ref,1)<>'7';

CREATE TABLE "Grant Programmes" ("Code" text PRIMARY KEY, "Programme" text, "Now Part Of" text);
INSERT INTO "Grant Programmes" VALUES ('YP','Young People',NULL),('OP','Older People',NULL),('FF','Food and Fuel',NULL),('CS','Community Spaces',NULL),('YS','Youth Sport','YP'),('WW','Winter Warmth','FF');
CREATE TABLE "Grantees" AS SELECT i "Grantee No", zp('g1',i,'{Easton,Riverside,Hillfields,St Anne''s,Northgate,Valley,Harbour,Westbury}')||' '||zp('g2',i,'{Youth Club,Food Bank,Lunch Club,Community Hall,Carers,Advice Centre}')||zp('g3',i,'{""," CIC"," CIO"," Ltd"}') "Organisation", CASE WHEN i%6=0 THEN 'unregistered' ELSE (1100000+i*137)::text END "Charity No." FROM generate_series(1,220) i;
CREATE TEMP TABLE z_a AS SELECT i, date '2015-02-01'+i*3570/900 d, 'BT/'||lpad(i::text,4,'0') ref, (4+zh('ga',i,36))*300 amt, 1+zh('gi',i,3) ni, zp('gs',i,'{Awarded,Awarded,Awarded,awarded,AWARDED,Declined,Declined,Declined,Withdrawn}') st FROM generate_series(1,900) i;
CREATE TABLE "Grants Master" ("Ref" text PRIMARY KEY, "Grantee No" int, "Prog" text, "Requested" numeric(10,2), "Amount (£)" text, "Decision" text, "Decision Date" date, "Comments" text);
INSERT INTO "Grants Master" SELECT ref, 1+zh('gg',i,220), zp('gp',i,'{YP,YP,OP,OP,FF,CS,CS,YS,WW}'), amt+zh('gr',i,4)*500, CASE WHEN st='Declined' THEN zp('gx',i,'{-,n/a,NULL}') WHEN i%3=0 THEN '£'||to_char(amt,'FM99,999') WHEN i%3=1 THEN amt::text ELSE to_char(amt,'FM99,999.00') END, st, d, zp('gc',i,'{NULL,NULL,NULL,see minutes,repeat applicant}') FROM z_a;
CREATE TABLE "Grant Variations" ("Ref" text, "Agreed" date, "Revised Total" numeric(10,2), "Why" text);
INSERT INTO "Grant Variations" SELECT ref, d+90+k*150, amt+600*(k+1), zp('vw',i+k,'{Cost of living uplift,Extra sessions,Extension}') FROM z_a, generate_series(0,1) k WHERE lower(st)='awarded' AND i%5=0 AND (k=0 OR i%10=0) AND d+90+k*150<=date '2024-12-31';
CREATE TABLE "Grant Payments" ("Line" int PRIMARY KEY, "Grant Ref" text, "Due" date, "Paid" date, "Amount" numeric(10,2), "Type" text);
INSERT INTO "Grant Payments" SELECT i*10+k, CASE i%7 WHEN 0 THEN lower(ref) WHEN 1 THEN ref||' ' ELSE ref END, due, CASE WHEN due+i%25<=date '2024-12-31' AND NOT (k=ni-1 AND i%11=0) THEN due+i%25 END, CASE WHEN k=3 THEN CASE WHEN i%10=0 THEN 1200 ELSE 600 END ELSE amt/ni END, 'Instalment'
 FROM z_a, generate_series(0,3) k, LATERAL (SELECT d+CASE WHEN k=3 THEN 400 ELSE 30+k*365 END due) q WHERE lower(st)='awarded' AND (k<ni OR (k=3 AND i%5=0 AND d+240<=date '2024-12-31'));
INSERT INTO "Grant Payments" SELECT "Line"+8, "Grant Ref", NULL, "Paid"+6, "Amount", 'Returned by bank' FROM "Grant Payments" WHERE "Line"%10=0 AND "Line"/10%13=0 AND "Paid"<date '2024-12-01';
INSERT INTO "Grant Payments" SELECT "Line"+1, "Grant Ref", "Paid"+30, "Paid"+30, "Amount", 'Reissue' FROM "Grant Payments" WHERE "Type"='Returned by bank' AND "Paid"<date '2023-09-01';
CREATE TABLE "Grant Closures" AS SELECT ref "Ref", d+ni*365+200 "Closed On", CASE WHEN i%11=0 THEN 'Balance written back' ELSE 'Complete' END "Reason" FROM z_a WHERE lower(st)='awarded' AND d+ni*365+200<=date '2024-12-31' AND i%4<>0;
CREATE TABLE "Monitoring Reports" AS SELECT ref "Ref", d+380 "Due", zp('mr',i,'{Y,yes,chased,N,NULL}') "Received?", zp('mb',i,'{25,40,approx 100,60+,300,tbc}') "People Helped" FROM z_a WHERE lower(st)='awarded';
CREATE TABLE "Panel Scores" AS SELECT ref "Ref", (ARRAY['JM','RK','AT'])[k] "Assessor", 1+zh('ps',i*3+k,5) "Score" FROM z_a, generate_series(1,3) k;
CREATE TABLE "Grants Master v2 FINAL" AS SELECT * FROM "Grants Master" WHERE "Decision Date"<date '2022-09-01';
COMMENT ON TABLE "Grants Master v2 FINAL" IS 'Copy sent to auditors Sept 2022';

CREATE TABLE sf_soft_credit__c AS SELECT zid('a0S',n) id, zid('006',n) opportunity__c, zid('003',1+zh('sc',n,6000)) contact__c, amt amount__c, zp('sr',n,'{Solicitor,Household Member,Fundraiser}') role__c FROM z_g WHERE d>=date '2018-07-01' AND rt=1 AND n%9=0;
CREATE TABLE sf_allocation__c AS SELECT zid('a0A',n*2+k) id, zid('006',n) opportunity__c, zid('a0G',CASE k WHEN 0 THEN 1 ELSE 2+n%3 END) general_accounting_unit__c, CASE k WHEN 0 THEN 20 ELSE 80 END percent__c FROM z_g, generate_series(0,1) k WHERE d>=date '2018-07-01' AND amt>=250;
CREATE TABLE sf_campaignmember AS SELECT zid('00v',i*10+y-2018) id, zid('701',y*100+31) campaignid, zid('003',i) contactid, zp('cm',i+y,'{Sent,Sent,Sent,Responded}') status FROM z_p, generate_series(2018,2024) y WHERE make_date(y,9,1) BETWEEN d0 AND d0+span AND i%2=0;
CREATE TABLE sf_task AS SELECT zid('00T',i) id, zid('003',1+zh('tw',i,6000)) whoid, zid('005',1+i%30) ownerid, zp('ts',i,'{Thank you call,TY letter,Address change,Complaint,Call back}') subject, date '2018-07-01'+i*2370/3000 activitydate FROM generate_series(1,3000) i;
CREATE TABLE sf_contacthistory AS SELECT zid('017',i) id, zid('003',1+zh('hw',i,6000)) contactid, 'MailingPostalCode'::text field, 'BS'||i%30 oldvalue, 'BS'||i%17 newvalue, timestamp '2023-07-01'+i*interval '8 hours' createddate FROM generate_series(1,1500) i;
CREATE TABLE sf_relationship__c AS SELECT zid('a0L',i) id, zid('003',i*13) contact__c, zid('003',i*13+1) related_contact__c, zp('rl',i,'{Spouse,Partner,Parent,Friend}') type__c FROM generate_series(1,400) i;
CREATE TABLE sf_legacy_pledge__c AS SELECT zid('a0P',i) id, zid('003',i*41) contact__c, zp('lp',i,'{Enquirer,Intender,Pledger}') stage__c, CASE WHEN i%3=0 THEN 5000*(1+i%9) END estimated_value__c FROM generate_series(1,140) i;
CREATE TABLE sf_event__c AS SELECT zid('a0E',i) id, zp('ev',i,'{Quiz Night,Carol Concert,River Walk,Gala Dinner}') name, date '2018-09-01'+i*55 date__c, i BETWEEN 11 AND 18 cancelled__c FROM generate_series(1,40) i;
CREATE TABLE sf_event_attendee__c AS SELECT zid('a0F',n) id, zid('a0E',least(40,1+(d-date '2018-09-01')/55)) event__c, zid('003',i) contact__c, n%8<>0 attended__c FROM z_g WHERE rt=5 AND d>=date '2018-09-01';
CREATE TABLE sf_volunteer_hours__c AS SELECT zid('a0V',i) id, zid('003',1+zh('vh',i,150)*37) contact__c, date '2019-01-01'+i date__c, 1+i%6 hours__c FROM generate_series(1,2000) i;
CREATE TABLE sf_contact_bkp_20210315 AS SELECT id, firstname, lastname, email, hasoptedoutofemail FROM sf_contact WHERE createddate<timestamp '2021-03-15';
CREATE TABLE _sync_log AS SELECT i id, timestamp '2024-01-02 02:00'+i*interval '1 day' ran_at, CASE WHEN i%41=0 THEN 'API limit exceeded' ELSE 'ok' END result FROM generate_series(0,364) i;
CREATE TABLE _sync_errors (id int, object_name text, detail jsonb);
CREATE TABLE mailchimp_export_2023 AS SELECT email "Email Address", firstname "First Name", CASE WHEN hasoptedoutofemail THEN 'unsubscribed' ELSE 'subscribed' END "Status" FROM sf_contact WHERE email LIKE '%@%' AND createddate<timestamp '2023-05-01';
CREATE TABLE justgiving_import AS SELECT 'JG'||right(id,6) "Donation Ref", to_char(closedate,'DD/MM/YYYY') "Donation Date", amount::text "Donation Amount", round(amount*0.019+0.2,2)::text "Fee", id "SF Id" FROM sf_opportunity WHERE payment_method__c='JustGiving' AND NOT isdeleted AND closedate>=date '2020-01-01' AND stagename IN ('Posted','Closed Won');
CREATE TABLE bacs_arudd AS SELECT recurring_donation__c mandate_ref, closedate+3 returned_on, amount, zp('br',right(id,9)::int,'{REFER TO PAYER,INSTRUCTION CANCELLED,ACCOUNT CLOSED}') reason FROM sf_opportunity WHERE recurring_donation__c IS NOT NULL AND stagename='Closed Lost' AND NOT isdeleted;
CREATE TABLE fin_income_summary AS SELECT extract(year FROM closedate)::int yr, sum(amount) income FROM sf_opportunity WHERE stagename<>'Closed Lost' AND closedate<date '2024-01-01' GROUP BY 1;
CREATE TABLE fin_budget AS SELECT y||'/'||(y-1999) fy, t income_line, 20000+zh(t,y,200)*1000 budget FROM generate_series(2017,2024) y, unnest('{Individuals,Trusts,Legacies,Events}'::text[]) t;
CREATE TABLE xmas_mailing_list_do_not_use AS SELECT id, lastname, mailingpostalcode FROM sf_contact WHERE total_giving__c>400;

DROP TABLE z_p, z_rg, z_g, z_a;
DROP FUNCTION zc, zid, zp, zh;
ANALYZE;
