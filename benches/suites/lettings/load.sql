-- Harcourt & Vale Lettings, as at 31 December 2024
CREATE FUNCTION zh(s text, i bigint, n int) RETURNS int LANGUAGE sql IMMUTABLE
  RETURN ('x' || substr(md5(s || ':' || i::text), 1, 7))::bit(28)::int % n;
CREATE FUNCTION zp(s text, i bigint, a text[]) RETURNS text LANGUAGE plpgsql IMMUTABLE
  AS 'BEGIN RETURN a[1 + zh(s, i, cardinality(a))]; END';
CREATE FUNCTION zfirst(i bigint) RETURNS text LANGUAGE sql IMMUTABLE
  RETURN zp('fn', i, '{James,Sarah,Mohammed,Emma,David,Priya,Tom,Hannah,Piotr,Grace,Andrew,Aisha,Liam,Chloe,Peter,Mei,Owen,Ruth,Kwame,Laura,Ian,Zoe,Marcus,Helen}');
CREATE FUNCTION zlast(i bigint) RETURNS text LANGUAGE sql IMMUTABLE
  RETURN zp('ln', i, '{Smith,Patel,Jones,Khan,Taylor,Nowak,Brown,O''Neill,Wilson,Okafor,Evans,Chen,Walker,Hughes,Singh,Wright,Booth,Firth,Haigh,Sykes,Ali,Wood,Clarke,Murphy,Barker,Shaw,Holt,Naylor,Dyson,Kaur}');

CREATE TABLE "tblBranch" ("BranchID" int PRIMARY KEY, "BranchName" varchar(50), "Opened" date, "Closed" date, "MergedInto" int);
INSERT INTO "tblBranch" VALUES (1,'City Centre','2014-09-01',NULL,NULL),(2,'Headingley','2014-09-01',NULL,NULL),(3,'Roundhay','2015-01-05',NULL,NULL),
 (4,'Hyde Park','2015-01-05','2020-09-30',2),(5,'Horsforth','2015-01-05',NULL,NULL),(6,'Oakwood','2015-01-05','2022-03-31',3),(9,'Head Office','2014-09-01',NULL,NULL);
CREATE TABLE "tlkpPropertyType" ("TypeCode" varchar(4) PRIMARY KEY, "Description" varchar(40));
INSERT INTO "tlkpPropertyType" VALUES ('F','Flat'),('APT','Apartment'),('T','Terraced house'),('SD','Semi-detached'),('D','Detached'),('BUN','Bungalow'),('G','Garage'),('PK','Parking space');
CREATE TABLE "tlkpRentFreq" ("Code" varchar(3) PRIMARY KEY, "Description" varchar(30));
INSERT INTO "tlkpRentFreq" VALUES ('W','Per week'),('PW','Per week'),('M','Per calendar month'),('PCM','Per calendar month'),('Q','Per quarter');
CREATE TABLE "tlkpTenancyStatus" ("Code" varchar(3) PRIMARY KEY, "Description" varchar(40));
INSERT INTO "tlkpTenancyStatus" VALUES ('C','Current'),('P','Periodic'),('R','Renewed'),('E','Ended'),('FT','Fell through'),('X','Fell through (old code)');
CREATE TABLE "tlkpTransType" ("Code" varchar(3) PRIMARY KEY, "Description" varchar(40));
INSERT INTO "tlkpTransType" VALUES ('RD','Rent due'),('RR','Rent received'),('HB','Housing benefit received'),('BNC','Rent receipt bounced'),('DEP','Deposit received'),('ADM','Tenant admin fee received');
CREATE TABLE "tlkpServiceLevel" ("ServiceID" int PRIMARY KEY, "Description" varchar(40), "StdFeePct" numeric(4,2));
INSERT INTO "tlkpServiceLevel" VALUES (1,'Fully managed',12),(2,'Rent collection',7.5),(3,'Managed Plus',14),(4,'Gold (DO NOT USE)',15);
CREATE TABLE "tlkpTrade" ("TradeID" int PRIMARY KEY, "Trade" varchar(30));
INSERT INTO "tlkpTrade" VALUES (1,'Plumbing'),(2,'Electrical'),(3,'Gas/Heating'),(4,'Roofing'),(5,'Decorating'),(6,'Locksmith'),(7,'General'),(8,'plumber');
CREATE TABLE "tblStaff" ("StaffID" int PRIMARY KEY, "FullName" varchar(60), "BranchID" int REFERENCES "tblBranch", "JobTitle" varchar(40), "LeftDate" date, "Active" smallint);
INSERT INTO "tblStaff" SELECT i, zfirst(i+90000)||' '||zlast(i+90000), 1+i%6, zp('jt',i,'{Negotiator,Neg,Property Manager,PM,Accounts,Branch Manager}'),
 CASE WHEN i%3=0 THEN date '2017-01-01'+zh('sl',i,2800) END, CASE WHEN i%6=0 THEN 0 ELSE -1 END FROM generate_series(1,48) i;

CREATE TABLE "tblLandlord" ("LandlordID" int PRIMARY KEY, "LandlordName" varchar(80), "Email" varchar(80), "Tel" varchar(20), "Overseas" varchar(3), "DuplicateOf" int, "DateAdded" date, "Notes" text);
INSERT INTO "tblLandlord" SELECT i, CASE WHEN i%9=1 THEN zlast(i)||' '||zp('co',i,'{Properties Ltd,Estates,Holdings Limited}') ELSE zfirst(i)||' '||zlast(i) END,
 CASE WHEN i%11=0 THEN 'n/a' ELSE 'landlord'||i||'@example.com' END, '07700 900'||lpad(i::text,3,'0'), zp('os',i,'{N,N,N,No,NULL,N,N,N,Y,Yes}'), NULL, date '2014-09-01'+zh('la',i,120),
 zp('lnn',i,'{NULL,NULL,NULL,NULL,Ring before any works,No pets,Statement by post}') FROM generate_series(1,210) i;
INSERT INTO "tblLandlord" SELECT 300+"LandlordID", upper("LandlordName"), "Email", replace("Tel",' ',''), "Overseas", "LandlordID", "DateAdded"+3, NULL FROM "tblLandlord" WHERE "LandlordID"<=60 AND "LandlordID"%3<>0;

CREATE TABLE "tblProperty" ("PropertyID" int PRIMARY KEY, "BranchID" int REFERENCES "tblBranch", "Address1" varchar(80), "Postcode" varchar(10), "TypeCode" varchar(4), "Beds" smallint,
 "LandlordID" int, "ServiceID" int, "AskingRent" numeric(9,2), "IsLet" smallint, "TakenOn" date, "Spare1" varchar(50), council_tax_band text);
INSERT INTO "tblProperty" SELECT i, CASE WHEN i>520 THEN 9 ELSE 1+zh('br',i,6) END,
 (1+zh('no',i,90)*6+i/100)||' '||zp('st',i,'{Ash,Victoria,Otley,Park,Grove,Church,Mill,Station,Beech,Queens,Moor,Canal}')||' '||zp('s2',i,'{Road,Rd,Street,Terrace,Lane,Ave}'),
 zp('pc',i,'{LS,LS,LS,ls}')||(1+zh('p1',i,18))||zp('sp',i,'{" "," "," ",""}')||zh('p2',i,10)||zp('p3',i,'{AB,DX,HN,PL,QT}'),
 CASE WHEN i%23=0 THEN zp('g',i,'{G,PK}') WHEN b<=1 THEN zp('t',i,'{F,APT}') ELSE zp('t',i,'{F,APT,T,T,SD,D,BUN}') END, CASE WHEN i%23=0 THEN 0 ELSE b END,
 1+zh('ll',i,210)*zh('l2',i,210)/210, 1+zh('sv',i,3), CASE WHEN i%23=0 THEN 70 ELSE 450+b*190+zh('ar',i,30)*5 END, CASE WHEN zh('il',i,10)<8 THEN -1 ELSE 0 END,
 date '2015-01-05'+zh('to',i,2600)*zh('t2',i,100)/100, NULL, zp('ct',i,'{A,B,B,C,D,NULL}')
 FROM (SELECT i, zp('bd',i,'{0,1,1,2,2,2,3,3,4,5}')::int b FROM generate_series(1,532) i) x;
CREATE TABLE "tblOwnership" ("PropertyID" int REFERENCES "tblProperty", "LandlordID" int REFERENCES "tblLandlord", "SharePct" numeric(5,2), "FromDate" date, "ToDate" date);
CREATE TEMP TABLE z_own AS SELECT "PropertyID" p, "LandlordID" l, "TakenOn" d, CASE WHEN zh('sold',"PropertyID",5)=0 THEN date '2022-03-01'+zh('sd',"PropertyID",950) END sold,
 zp('sh',"PropertyID",'{100,100,100,100,50,60,75}')::int sh FROM "tblProperty";
INSERT INTO "tblOwnership"
 SELECT p, CASE WHEN l<=60 AND l%3<>0 AND p%2=0 THEN l+300 ELSE l END, sh, d, sold-1 FROM z_own
 UNION ALL SELECT p, 1+(l+6)%210, 100-sh, d, sold-1 FROM z_own WHERE sh<100
 UNION ALL SELECT p, 1+(l+20+zh('nb',p,150))%210, 100, sold, NULL FROM z_own WHERE sold IS NOT NULL;

CREATE TEMP TABLE z_occ AS WITH RECURSIVE o(p,n,sd,mo) AS (
 SELECT "PropertyID", 1, "TakenOn"+10+zh('f',"PropertyID",30), 12+zh('mo',"PropertyID"*20+1,34) FROM "tblProperty"
 UNION ALL SELECT p, n+1, (sd+mo*interval '1 month')::date+zh('gap',p*20+n,60)*zh('g2',p*20+n,100)/60, 12+zh('mo',p*20+n+1,34) FROM o WHERE sd<date '2025-01-01' AND NOT (n>=2 AND zh('lost',p*20+n,22)=0))
 SELECT p*20+n o, p, n, sd, mo, (sd+mo*interval '1 month')::date-1 vac, least(zh('rn',p*20+n,4),(mo-1)/12) ren, zp('fq',p*20+n,'{M,M,M,M,PCM,PCM,PCM,W,PW,M,M,Q}') fq FROM o WHERE sd<=date '2024-12-31';
CREATE TEMP TABLE z_term AS SELECT x.*, (10000+row_number() OVER (ORDER BY ts,o))::int id, k=max(k) OVER (PARTITION BY o) fin,
 CASE WHEN fq IN ('W','PW') THEN round(base*12/52) WHEN fq='Q' THEN base*3 ELSE base END rent FROM (
 SELECT z.*, k, (sd+k*interval '1 year')::date ts, round("AskingRent"*(1+0.045*(extract(year FROM sd)+k-2015))/5)*5 base
 FROM z_occ z JOIN "tblProperty" ON "PropertyID"=p, generate_series(0,ren) k) x WHERE ts<=date '2024-12-31';
CREATE TABLE "tblTenancy" ("TenancyID" int PRIMARY KEY, "PropertyID" int REFERENCES "tblProperty", "PrevTenancyID" int, "StartDate" date, "EndDate" date, "VacatedDate" date,
 "Rent" numeric(9,2), "RentFreq" varchar(3), "Status" varchar(3), "NegID" int, "Deleted" smallint, "Comments" text);
INSERT INTO "tblTenancy" SELECT id, p, lag(id) OVER (PARTITION BY o ORDER BY k), ts, (ts+interval '1 year')::date-1, CASE WHEN fin AND vac<=date '2024-12-31' THEN vac END, rent, fq,
 CASE WHEN zh('stale',id,9)=0 THEN 'C' WHEN NOT fin THEN 'R' WHEN vac<=date '2024-12-31' THEN 'E' WHEN ts<date '2024-01-01' THEN 'P' ELSE 'C' END, 1+zh('ng',id,48),
 CASE WHEN ts>=date '2019-04-01' AND id%3=0 THEN NULL ELSE 0 END, zp('cm',id,'{NULL,NULL,NULL,NULL,NULL,Cat agreed,Guarantor on file,see email}') FROM z_term;
INSERT INTO "tblTenancy" SELECT id+10000, p, NULL, ts-6, ts+358, NULL, rent, fq, CASE WHEN ts<date '2019-04-01' OR id%4=0 THEN 'X' ELSE 'FT' END, 1+zh('ng',id,48), 0, zp('ft',id,'{Failed refs,Applicant withdrew,NULL}') FROM z_term WHERE k=0 AND zh('ftt',id,9)=0;
INSERT INTO "tblTenancy" SELECT id+20000, p, NULL, ts, ts+364, NULL, rent, fq, 'C', 1+zh('ng',id,48), CASE WHEN ts<date '2019-04-01' THEN -1 ELSE 1 END, NULL FROM z_term WHERE zh('del',id,28)=0;
CREATE TABLE rent_review (id int PRIMARY KEY, tenancy_id int, effective_on date, new_rent_pcm numeric(9,2), outcome text);
INSERT INTO rent_review SELECT row_number() OVER (ORDER BY id,j), id, (ts+j*interval '1 year')::date, round(base*(1+0.06*j)/5)*5, zp('rr',id*5+j,'{agreed,agreed,agreed,Agreed,withdrawn,proposed}')
 FROM z_term, generate_series(1,3) j WHERE fin AND (ts+j*interval '1 year')::date BETWEEN date '2019-04-01' AND least(vac,date '2025-03-31');

CREATE TABLE "tblTenant" ("TenantID" int PRIMARY KEY, "Forename" varchar(40), "Surname" varchar(40), "DOB" varchar(12), "Email" varchar(80), "Employment" varchar(20));
CREATE TABLE "tblTenancyTenant" ("TenancyID" int, "TenantID" int, "Role" varchar(12));
INSERT INTO "tblTenant" SELECT t, zfirst(t), zlast(t), to_char(date '1960-01-01'+zh('dob',t,13000), CASE WHEN t%5=0 THEN 'YYYY-MM-DD' ELSE 'DD/MM/YYYY' END), CASE WHEN t%13<>0 THEN 'tenant'||t||'@example.net' END, zp('em',t,'{Employed,FT,Student,student,Self-emp,UC,NULL}')
 FROM (SELECT o*3+j t FROM z_occ, generate_series(0,zh('nt',o,3)) j) x;
INSERT INTO "tblTenancyTenant" SELECT id, o*3+j, (ARRAY['Lead','Joint','Guarantor'])[j+1] FROM z_term, generate_series(0,zh('nt',o,3)) j;

CREATE TEMP TABLE z_due (id int, u int, d date, amt numeric, o int);
CREATE INDEX ON rent_review (tenancy_id);
INSERT INTO z_due SELECT t.id, t.o*50+m, d, coalesce((SELECT new_rent_pcm FROM rent_review r WHERE r.tenancy_id=t.id AND lower(outcome)='agreed' AND effective_on<=d ORDER BY effective_on DESC LIMIT 1),
 CASE WHEN fq IN ('W','PW') THEN round(rent*52/12,2) ELSE base END), t.o
 FROM z_term t, generate_series(k*12, CASE WHEN fin THEN mo-1 ELSE k*12+11 END) m, LATERAL (SELECT (sd+m*interval '1 month')::date d) q WHERE d<=date '2024-12-31';
CREATE TEMP TABLE z_tx AS WITH r AS MATERIALIZED (SELECT *, zh('pay',u,200) x, d+zh('late',u,6) pd, CASE WHEN o%11=0 THEN 'HB' ELSE 'RR' END ty FROM z_due)
 SELECT (row_number() OVER (ORDER BY d,id,ty,amt,void))::int n, * FROM (
 SELECT id, d, 'RD' ty, amt, false void FROM r
 UNION ALL SELECT id, pd, ty, CASE WHEN x<4 THEN round(amt/2,2) ELSE amt END, false FROM r WHERE x>1
 UNION ALL SELECT id, pd+4, 'BNC', amt, false FROM r WHERE x BETWEEN 4 AND 7 AND ty='RR'
 UNION ALL SELECT id, pd+12, 'RR', amt, false FROM r WHERE x BETWEEN 4 AND 6 AND ty='RR'
 UNION ALL SELECT id, pd, ty, amt, true FROM r WHERE x IN (8,9)
 UNION ALL SELECT id, ts-2, 'DEP', round(base*60/52,2), false FROM z_term WHERE k=0
 UNION ALL SELECT id, ts-9, 'ADM', 150, false FROM z_term WHERE k=0 AND ts<date '2019-04-01') y WHERE d<=date '2024-12-31';
CREATE TABLE "tblRentLedger" ("TransID" int PRIMARY KEY, "TenancyID" int, "TransDate" date, "TransType" varchar(3), "Amount" numeric(10,2), "Deleted" smallint);
INSERT INTO "tblRentLedger" SELECT n, id, d, ty, amt, CASE WHEN void THEN -1 ELSE 0 END FROM z_tx WHERE d<date '2019-07-01' AND (d<date '2019-04-01' OR n%7<>0) ORDER BY n;
CREATE TABLE ledger_entry (id int PRIMARY KEY, tenancy_id int, posted_on date, entry_type text, amount bigint, voided_at timestamp);
INSERT INTO ledger_entry SELECT n+500000, id, d, CASE ty WHEN 'RD' THEN 'rent_charge' WHEN 'RR' THEN 'rent_receipt' WHEN 'HB' THEN 'benefit_receipt' WHEN 'BNC' THEN 'rent_bounced' ELSE 'deposit_receipt' END,
 amt*CASE WHEN ty IN ('RD','BNC') THEN 100 ELSE -100 END, CASE WHEN void THEN d+time '16:30' END FROM z_tx WHERE d>=date '2019-04-01' ORDER BY n;
INSERT INTO ledger_entry SELECT id, id, date '2019-04-01', 'opening_balance', sum(amt*CASE WHEN ty IN ('RD','BNC') THEN 100 ELSE -100 END), NULL FROM z_tx
 WHERE d<date '2019-04-01' AND NOT void AND ty NOT IN ('DEP','ADM') GROUP BY id HAVING sum(CASE WHEN ty IN ('RD','BNC') THEN amt ELSE -amt END)<>0 ORDER BY id;
CREATE INDEX ON ledger_entry (tenancy_id);
COMMENT ON COLUMN ledger_entry.amount IS 'Pence. Debits positive, credits negative.';
COMMENT ON COLUMN "tblProperty"."LandlordID" IS 'Landlord who first instructed us';

CREATE TABLE "tblContractor" ("ContractorID" int PRIMARY KEY, "Name" varchar(60), "TradeID" int, "VATReg" smallint);
INSERT INTO "tblContractor" SELECT i, zlast(i+7000)||' '||zp('cn',i,'{& Sons,Maintenance,Services Ltd,Contracts}'), 1+i%8, CASE WHEN i%4=0 THEN 0 ELSE -1 END FROM generate_series(1,40) i;
CREATE TABLE "tblJob" ("JobID" int PRIMARY KEY, "PropertyID" int, "ContractorID" int, "Reported" date, "Completed" date, "Summary" varchar(80), "Estimate" numeric(9,2), "ChargeTo" char(1));
INSERT INTO "tblJob" SELECT i, p, 1+zh('jc',i,40), d, CASE WHEN i%14<>0 THEN d+zh('jd',i,20) END, zp('js',i,'{No hot water,Leak under sink,boiler,Damp in bedroom,Lock change,Fuse tripping,Gutters,Repaint}'), 40+zh('je',i,60)*zh('jf',i,20), zp('ch',i,'{L,L,L,L,L,L,L,T,A}')
 FROM (SELECT i, "PropertyID" p, "TakenOn"+zh('jr',i,date '2024-11-20'-"TakenOn") d FROM generate_series(1,7000) i JOIN "tblProperty" ON "PropertyID"=1+zh('jp',i,532)) x;
COMMENT ON COLUMN "tblJob"."ChargeTo" IS 'L landlord, T tenant, A agency';
CREATE TABLE "tblContractorInvoice" ("InvID" int PRIMARY KEY, "JobID" int, "ContractorID" int, "TheirRef" varchar(20), "DocType" varchar(3), "InvDate" date, "Net" numeric(9,2), "VAT" numeric(9,2), "Keyed" date);
INSERT INTO "tblContractorInvoice" SELECT "JobID", "JobID", "ContractorID", 'INV-'||(1000+"JobID"), 'INV', "Completed"+3, n, CASE WHEN "ContractorID"%4=0 THEN NULL ELSE round(n*0.2,2) END, "Completed"+6
 FROM (SELECT *, round("Estimate"*(85+zh('in',"JobID",45))/100,2) n FROM "tblJob" WHERE "Completed" IS NOT NULL) x;
INSERT INTO "tblContractorInvoice" SELECT "InvID"+10000, "JobID", "ContractorID", CASE WHEN "InvID"%2=0 THEN lower("TheirRef") ELSE "TheirRef"||' ' END, "DocType", "InvDate", "Net", "VAT", "Keyed"+12 FROM "tblContractorInvoice" WHERE zh('dup',"InvID",16)=0;
INSERT INTO "tblContractorInvoice" SELECT "InvID"+20000, "JobID", "ContractorID", 'CN-'||"InvID", 'CRN', "InvDate"+10, round("Net"/3,2), round("VAT"/3,2), "Keyed"+11 FROM "tblContractorInvoice" WHERE "InvID"<10000 AND zh('crn',"InvID",15)=0;

CREATE TABLE "tblDeposit" AS SELECT id "DepositID", id "TenancyID", round(base*60/52,2) "Amount", zp('ds',id,'{DPS,DPS,TDS,D.P.S.,MyDeposits}') "Scheme", ts+zh('dp',id,34) "Protected", CASE WHEN vac<date '2024-12-10' THEN vac+14 END "Returned" FROM z_term WHERE k=0;
CREATE TABLE "tblDepositDeduction" AS SELECT "DepositID", zp('dd',"DepositID",'{Cleaning,cleaning,Damage,Arrears,Garden}') "Reason", round("Amount"*(5+zh('da',"DepositID",50))/100,2) "Amount" FROM "tblDeposit" WHERE "Returned" IS NOT NULL AND "DepositID"%3=0;
CREATE TABLE "tblApplicant" AS SELECT i "ApplicantID", zfirst(i+40000)||' '||zlast(i+40000) "Name", date '2015-01-05'+i*3600/3500 "Registered", zp('mx',i,'{800,£950,1200 pcm,200pw,tbc,NULL}') "MaxRent", zp('so',i,'{Rightmove,RM,Zoopla,Walk in,Board,NULL}') "Source" FROM generate_series(1,3500) i;
CREATE TABLE "tblViewing" AS SELECT o*4+j "ViewingID", p "PropertyID", least(3500,greatest(1,(sd-date '2015-01-05')*35/36-30-j)) "ApplicantID", sd-12-j+time '11:00' "ViewDate", zp('vo',o*4+j,'{Attended,Attended,DNA,Cancelled,NULL}') "Outcome" FROM z_occ, generate_series(0,zh('nv',o,4)) j;
CREATE TABLE "tblInspection" AS SELECT id "InspID", id "TenancyID", ts+120 "InspDate", 1+zh('is',id,48) "StaffID", zp('ic',id,'{Good,good,Fair,Poor,No access}') "Condition" FROM z_term WHERE ts<date '2024-09-01';
CREATE TABLE "tblGasCert" AS SELECT "PropertyID", "TakenOn"+y*362 "Issued", "TakenOn"+y*362+365 "Expires" FROM "tblProperty", generate_series(0,4) y WHERE "Beds">0 AND "TakenOn"+y*362<date '2019-04-01';
CREATE TABLE compliance_certificate AS SELECT "PropertyID"*100+y id, "PropertyID" property_id, CASE WHEN y=11 THEN 'epc' WHEN y=12 THEN 'eicr' ELSE zp('gk',"PropertyID"+y,'{gas,gas,CP12}') END kind, d issued_on, d+CASE y WHEN 11 THEN 3652 WHEN 12 THEN 1826 ELSE 365 END expires_on
 FROM "tblProperty", generate_series(0,12) y, LATERAL (SELECT CASE WHEN y>10 THEN date '2020-01-01'+zh('cc',"PropertyID"+y,1500) ELSE "TakenOn"+y*362 END d) q WHERE "Beds">0 AND d BETWEEN date '2018-04-01' AND date '2024-12-31';
CREATE TABLE "tblKeys" AS SELECT "PropertyID", 'K'||lpad("PropertyID"::text,4,'0') "Tag", 1+zh('ks',"PropertyID",3) "Sets", zp('kw',"PropertyID",'{Cabinet,Cabinet,With contractor,???}') "Location" FROM "tblProperty";
CREATE TABLE "tblNotice" AS SELECT id "TenancyID", vac-61 "Served", zp('nty',id,'{Tenant,Tenant,Tenant,S21,s.21,S8}') "NoticeType", vac-zh('ne',id,6) "Expires" FROM z_term WHERE fin AND vac<date '2025-03-01' AND id%5<>0;
CREATE TABLE "tblDiary" AS SELECT i "DiaryID", zp('de',i,'{P,PROP,L}') "RecType", 1+zh('di',i,230) "RecID", date '2015-01-05'+i*3600/4000 "Entered", zp('dt',i,'{LMTCB,Chased rent,Emailed LL,Keys out,Spoke re renewal}') "Text" FROM generate_series(1,4000) i;
CREATE TABLE fee_agreement AS SELECT "PropertyID" property_id, "TakenOn" valid_from, "StdFeePct"-zh('fd',"PropertyID",3) fee_pct FROM "tblProperty" JOIN "tlkpServiceLevel" USING ("ServiceID");
CREATE TABLE portal_listing AS SELECT id, p property_id, zp('po',id,'{rightmove,zoopla}') portal, ts-40 listed_on, base+25 price_pcm, zp('ls',id,'{let,let_agreed,let,withdrawn}') state FROM z_term WHERE k=0 AND ts>date '2019-04-01';
CREATE TABLE tenant_reference AS SELECT "TenantID" tenant_id, jsonb_build_object('score',400+zh('sc',"TenantID",500),'result',zp('rs',"TenantID",'{pass,pass,PASS,conditional}')) response FROM "tblTenant" WHERE "TenantID"%2=0;
CREATE TABLE complaint AS SELECT id, id tenancy_id, ts+60 raised_on, zp('cp',id,'{repairs,deposit,staff,noise}') topic, id%7=0 escalated FROM z_term WHERE id%19=0 AND ts<date '2024-10-01';
CREATE TABLE bank_feed_raw AS SELECT id line_id, to_char(posted_on,'DD/MM/YYYY') txn_date, 'FPI T'||tenancy_id narrative, to_char(-amount/100.0,'FM99,990.00') paid_in FROM ledger_entry WHERE entry_type='rent_receipt' AND posted_on>=date '2024-09-01';
CREATE TABLE sms_outbox (id int PRIMARY KEY, tenant_id int, body text, sent_at timestamp);
CREATE TABLE "tblTenancy_BACKUP_Mar19" AS SELECT * FROM "tblTenancy" WHERE "StartDate"<date '2019-03-29';
UPDATE "tblTenancy_BACKUP_Mar19" SET "VacatedDate"=NULL, "Status"='C' WHERE "VacatedDate">=date '2019-03-29';
CREATE TABLE "Copy Of tblProperty" AS SELECT "PropertyID","BranchID","Address1","Postcode","Beds","LandlordID","AskingRent" FROM "tblProperty" WHERE "TakenOn"<date '2018-02-01';
CREATE TABLE "Paste Errors" AS SELECT "Forename" "F1", "DOB" "F2", "Surname" "F3" FROM "tblTenant" WHERE "TenantID"%401=0;
CREATE TABLE "Switchboard Items" ("SwitchboardID" int, "ItemNumber" int, "ItemText" varchar(60));
INSERT INTO "Switchboard Items" VALUES (1,0,'Main Switchboard'),(1,1,'Properties'),(1,2,'Rent run'),(1,3,'Exit');
CREATE TABLE rpt_rent_roll AS SELECT "TenancyID" tenancy_id, "PropertyID" property_id, "Rent" monthly_rent, date '2023-10-31' refreshed_on FROM "tblTenancy" WHERE date '2023-10-31' BETWEEN "StartDate" AND "EndDate";
CREATE TABLE rpt_monthly_receipts AS SELECT date_trunc('month',posted_on::timestamp)::date period, round(-sum(amount)/100.0,2) total FROM ledger_entry WHERE amount<0 AND posted_on<date '2023-11-01' GROUP BY 1;
CREATE TABLE tmp_arrears_karen AS SELECT tenancy_id, round(sum(amount)/100.0,2) owed, NULL::text chased FROM ledger_entry WHERE posted_on<date '2021-02-01' AND entry_type<>'deposit_receipt' GROUP BY 1 HAVING sum(amount)>50000;
CREATE TABLE schema_migrations (version text PRIMARY KEY);
INSERT INTO schema_migrations VALUES ('20190311090000'),('20190328141500'),('20200615101000'),('20220207113000'),('20240822160500');

DROP TABLE z_own, z_occ, z_term, z_due, z_tx;
DROP FUNCTION zfirst, zlast, zp, zh;
ANALYZE;
