-- Kestrel Car Hire, counter and back-office system, as at 31 December 2024
CREATE FUNCTION zh(s text, i bigint, n int) RETURNS int LANGUAGE sql IMMUTABLE
  RETURN ('x' || substr(md5(s || '/' || i::text), 1, 7))::bit(28)::int % n;
CREATE FUNCTION zp(s text, i bigint, a text[]) RETURNS text LANGUAGE plpgsql IMMUTABLE
  AS 'BEGIN RETURN a[1 + zh(s, i, cardinality(a))]; END';
CREATE FUNCTION zd(d timestamp) RETURNS int LANGUAGE sql STABLE RETURN to_char(d, 'YYYYMMDD')::int;

CREATE TABLE ctry_cd (ctry char(2) PRIMARY KEY, dsc varchar(30), ccy char(3), vat_pct numeric(4,1));
INSERT INTO ctry_cd VALUES ('GB','UNITED KINGDOM','GBP',20),('IE','IRELAND','EUR',13.5);
CREATE TABLE stn_mst (stn_cd char(3) PRIMARY KEY, stn_no int, stn_nm varchar(30), ctry char(2), own_typ char(1), apt_flg char(1));
INSERT INTO stn_mst VALUES ('MAN',1,'MANCHESTER AIRPORT','GB','C','Y'),('LPL',2,'LIVERPOOL CITY','GB','C','N'),('GLA',3,'GLASGOW AIRPORT','GB','C','Y'),('BFS',4,'BELFAST INTL','GB','C','Y'),
 ('DUB',5,'DUBLIN AIRPORT','IE','C','Y'),('ORK',6,'CORK CITY','IE','C','N'),('INV',7,'INVERNESS','GB','F','N'),('GWY',8,'GALWAY','IE','F','N'),('HQ1',99,'WARRINGTON HQ','GB','C','N');
COMMENT ON COLUMN stn_mst.own_typ IS 'C=CORPORATE F=FRANCHISE';
CREATE TABLE cls_cd (cls char(4) PRIMARY KEY, cls_no int, dsc varchar(20), repl_by char(4));
INSERT INTO cls_cd VALUES ('MBMR',1,'MINI',NULL),('EDMR',2,'ECONOMY',NULL),('CDMR',3,'COMPACT',NULL),('IWMR',4,'ESTATE',NULL),('SFAR',5,'SUV',NULL),('B',2,'GROUP B','EDMR'),('C',3,'GROUP C','CDMR');
CREATE TABLE mdl_mst (mdl_id int PRIMARY KEY, mk varchar(15), mdl varchar(20), cls char(4));
INSERT INTO mdl_mst VALUES (1,'TOYOTA','AYGO','MBMR'),(2,'KIA','PICANTO','MBMR'),(3,'FORD','FIESTA','B'),(4,'VOLKSWAGEN','POLO','EDMR'),(5,'FORD','FOCUS','C'),(6,'VOLKSWAGEN','GOLF','CDMR'),(7,'SKODA','OCTAVIA EST','IWMR'),(8,'TOYOTA','COROLLA TS','IWMR'),(9,'KIA','SPORTAGE','SFAR'),(10,'SKODA','KAROQ','SFAR');
CREATE TABLE chg_cd (chg char(3) PRIMARY KEY, dsc varchar(30), chg_grp char(3));
INSERT INTO chg_cd VALUES ('TM','TIME AND MILEAGE','RNT'),('DSC','DISCOUNT','RNT'),('CDW','DAMAGE WAIVER','EXT'),('SCD','SUPER WAIVER','EXT'),('ADD','ADDITIONAL DRIVER','EXT'),('GPS','SAT NAV','EXT'),('FUL','REFUELLING','PAS'),('TOL','TOLLS','PAS'),('VAT','VAT','TAX'),('DEP','SECURITY DEPOSIT','DEP');
CREATE TABLE cd_tbl (tbl_id varchar(8), cd varchar(4), dsc varchar(40), PRIMARY KEY (tbl_id, cd));
INSERT INTO cd_tbl VALUES ('RASTS','O','OPEN'),('RASTS','C','CLOSED'),('RASTS','B','CLOSED AND BILLED'),('RASTS','V','VOID'),('RATYP','R','RETAIL'),('RATYP','K','CORPORATE ACCOUNT'),('RATYP','I','INSURANCE REPLACEMENT'),('RATYP','N','NON-REV MOVEMENT'),('RATYP','S','STAFF USE'),
 ('RSVSTS','OK','CONFIRMED'),('RSVSTS','PU','PICKED UP'),('RSVSTS','NS','NO SHOW'),('RSVSTS','CX','CANCELLED'),('RSVSTS','XB','CANCELLED BY BROKER'),('DMGTX','REP','REPAIR BILL'),('DMGTX','EST','ESTIMATE'),('DMGTX','RCU','RECOVERED FROM CUSTOMER'),('DMGTX','RIN','RECOVERED FROM INSURER'),
 ('FXTYP','A','ACTUAL'),('FXTYP','B','BUDGET'),('UOM','M','MILES'),('UOM','K','KILOMETRES'),('DSP','SLD','SOLD'),('DSP','WO','WRITTEN OFF'),('DSP','RPL','RE-PLATED');
CREATE TABLE src_cd (src char(3) PRIMARY KEY, dsc varchar(30), chnl varchar(10));
INSERT INTO src_cd VALUES ('WEB','WEBSITE','ONLINE'),('APP','MOBILE APP','ONLINE'),('TEL','CALL CENTRE','PHONE'),('BK1','HIRECOMPARE','BROKER'),('BK2','AUTOFINDER','BROKER'),('GDS','TRAVEL AGENT GDS','AGENT');
CREATE TABLE fx_rt (ccy char(3), yyyymm int, rt_typ char(1), rt numeric(8,4), PRIMARY KEY (ccy,yyyymm,rt_typ));
INSERT INTO fx_rt SELECT 'EUR', y*100+m, t, CASE t WHEN 'B' THEN 1.1+(y%3)*0.05 ELSE CASE WHEN y=2015 THEN 1.33 ELSE 1.11 END+zh('fx',y*100+m,800)/10000.0 END FROM generate_series(2015,2024) y, generate_series(1,12) m, unnest('{A,B}'::text[]) t;
COMMENT ON COLUMN fx_rt.rt IS 'CCY UNITS PER 1 GBP';

CREATE TEMP TABLE z_car AS SELECT i, d0, d0+life d1, CASE WHEN i%9=0 THEN d0+12*(20+zh('rp',i,30)) END rp, mdl_id, cls_no, s.stn_cd stn, s.ctry, s.apt_flg
 FROM (SELECT i, date '2015-01-02'+greatest(0,(i-24)*14)+zh('in',i,12) d0, 12*(70+zh('lf',i,40)) life FROM generate_series(1,275) i) x
 JOIN mdl_mst m ON mdl_id=1+zh('md',i,10) JOIN cls_cd c USING (cls) JOIN stn_mst s ON stn_no=zp('sn',i,'{1,1,1,2,3,3,4,5,5,6,7,8}')::int;
UPDATE z_car SET rp=NULL WHERE rp>date '2024-12-01';
CREATE TABLE veh_mst (unit_no int PRIMARY KEY, vin varchar(20), reg_no varchar(12), mdl_id int, home_stn char(3), odo_uom char(1), in_dt int, out_dt int, dsp_cd char(3), cost numeric(9,2), actv_flg char(1), usr_fld1 varchar(10));
INSERT INTO veh_mst SELECT 1000+i, upper(substr(md5('vin'||i),1,17)), CASE ctry WHEN 'GB' THEN 'M'||chr(65+i%20)||to_char(d0,'YY')||' K'||chr(65+i/26)||chr(65+i%26) ELSE to_char(d0,'YY')||'1-D-'||(4000+i) END, mdl_id, stn, CASE ctry WHEN 'GB' THEN 'M' ELSE 'K' END, zd(d0),
 CASE WHEN rp IS NOT NULL AND i%2=0 THEN zd(rp) WHEN rp IS NOT NULL THEN 0 WHEN d1<=date '2024-12-31' THEN zd(d1) WHEN i%3=0 THEN 99991231 ELSE 0 END,
 CASE WHEN rp IS NOT NULL THEN 'RPL' WHEN d1<=date '2024-12-31' THEN CASE WHEN i%31=0 THEN 'WO' ELSE 'SLD' END END, 8000+cls_no*3200+zh('co',i,2000), CASE WHEN d1>date '2024-12-31' OR i%7=0 THEN 'Y' ELSE 'N' END, NULL FROM z_car;
INSERT INTO veh_mst SELECT 5000+i, vin, CASE ctry WHEN 'GB' THEN 'K'||i||' KCH' ELSE to_char(d0,'YY')||'1-C-'||(7000+i) END, v.mdl_id, home_stn, odo_uom, zd(rp), CASE WHEN d1<=date '2024-12-31' THEN zd(d1) ELSE 0 END, CASE WHEN d1<=date '2024-12-31' THEN 'SLD' END, cost, actv_flg, NULL FROM z_car JOIN veh_mst v ON unit_no=1000+i WHERE rp IS NOT NULL;

CREATE TABLE corp_acct AS SELECT i acct_no, zp('ca',i,'{NORTHERN,ATLAS,CELTIC,PENNINE,MERSEY,CLYDE,APEX}')||' '||zp('cb',i,'{ENGINEERING,FOODS,MEDIA,PHARMA,SURVEYS}')||zp('cc',i,'{" LTD"," LIMITED"," PLC",""}') acct_nm, 30*(1+i%2) terms, CASE WHEN i%8=0 THEN 'Y' ELSE ' ' END stop_flg FROM generate_series(1,60) i;
CREATE TABLE cus_mst (cus_no int PRIMARY KEY, snm varchar(30), fnm varchar(20), dob int, lic_no varchar(20), eml varchar(60), ctry varchar(3));
INSERT INTO cus_mst SELECT i, zp('sn',k,'{SMITH,MURPHY,KELLY,JONES,MCDONALD,O''BRIEN,PATEL,MULLER,GARCIA,WALSH,BROWN,STEWART,ROSSI,LEE,BYRNE,DAVIES}'), zp('fn',k,'{JOHN,MARY,SEAN,ANNA,PAUL,NIAMH,RAJ,KATE,MARK,EVA,IAN,LUCY}'), CASE WHEN i%40=0 THEN 19000101 ELSE zd(date '1950-01-01'+zh('db',k,15500)) END,
 upper(substr(md5('lic'||k),1,12)), CASE WHEN i%9=0 THEN 'NONE' ELSE 'c'||k||'@example.com' END, zp('cy',k,'{GB,GB,UK,IE,IRL,US,DE,FR}') FROM (SELECT i, CASE WHEN i>5600 THEN (i-5600)*11 ELSE i END k FROM generate_series(1,6000) i) x;

CREATE TEMP TABLE z_r0 AS SELECT i, u, stn, ctry, cls_no, CASE WHEN d0+s*12>=rp THEN 5000+i ELSE 1000+i END unit, nd,
 d0+s*12+time '08:00'+zh('tm',u,540)*interval '1 minute' t0, nd*interval '1 day'+(zh('lt',u,240)-150)*interval '1 minute' dur, nd*(35+zh('km',u,130)) dist, zp('ty',u,'{R,R,R,R,R,R,R,R,R,R,R,R,K,K,K,I,I,N,N,S}') typ
 FROM z_car, generate_series(0,(d1-d0)/12-1) s, LATERAL (SELECT i*200+s u) a, LATERAL (SELECT 1+zh('nd',u,10) nd) b WHERE d0+s*12<=date '2024-12-31' AND zh('skip',u,12)>0;
CREATE TEMP TABLE z_ra AS SELECT *, (100000+row_number() OVER (ORDER BY t0,u))::int ra, t0+dur t1, (12+sum(dist) OVER (PARTITION BY i ORDER BY u))::int odo,
 CASE WHEN zh('rv',u,40)=0 THEN 2 WHEN zh('rv',u,40)<5 THEN 1 ELSE 0 END revs, zh('vd',u,35)=0 void, greatest(1,cls_no-CASE WHEN zh('up',u,6)=0 THEN 1 ELSE 0 END) ccls, 1+zh('cu',u,6000) cus FROM z_r0;
CREATE TABLE ra_hdr (ra_no int, rev_no smallint, ra_typ char(1), sts char(1), cus_no int, acct_no int, unit_no int, rsv_no int, out_stn char(3), in_stn char(3), chg_cls char(4),
 out_dt int, out_tm smallint, in_dt int, in_tm smallint, bkd_days smallint, odo_out int, odo_in int, ccy char(3), tot_amt numeric(10,2), PRIMARY KEY (ra_no, rev_no));
CREATE TEMP TABLE z_rev AS SELECT z.*, r, t1>=timestamp '2025-01-01' opn,
 round((17+ccls*7+zh('rt',u,12))*(1+0.04*(extract(year FROM t0)-2015))*CASE ctry WHEN 'IE' THEN 1.2 ELSE 1 END,2)*nd+(revs-r)*15 tm FROM z_ra z, generate_series(0,revs) r;
CREATE TABLE ra_chg (ra_no int, rev_no smallint, ln_no smallint, chg char(3), amt numeric(10,2), PRIMARY KEY (ra_no, rev_no, ln_no));
INSERT INTO ra_chg SELECT ra, r, ln, c, a FROM (SELECT *, CASE WHEN zh('ds',u,8)=0 THEN round(tm*0.1,2) ELSE 0 END ds, CASE WHEN zh('ex',u,10)<4 THEN nd*(6+zh('e2',u,9)) ELSE 0 END ex, CASE WHEN zh('fu',u,7)=0 THEN 12+zh('f2',u,60) ELSE 0 END fu FROM z_rev WHERE typ<>'N' OFFSET 0) z,
 LATERAL (VALUES (1,'TM',tm),(2,'DSC',ds),(3,(ARRAY['CDW','CDW','SCD','ADD','GPS'])[1+u%5],ex),(4,CASE WHEN u%4=0 THEN 'TOL' ELSE 'FUL' END,fu),(5,'VAT',round((tm-ds+ex+fu)*CASE ctry WHEN 'IE' THEN 0.135 ELSE 0.2 END,2)),(6,'DEP',CASE WHEN ra%14=0 THEN 250 ELSE 0 END)) v(ln,c,a) WHERE a<>0 ORDER BY 1,2,3;
INSERT INTO ra_hdr SELECT ra, r, typ, CASE WHEN void AND r=revs THEN 'V' WHEN opn THEN 'O' WHEN typ IN ('K','I') THEN 'B' ELSE 'C' END, CASE WHEN typ='N' THEN 0 ELSE cus END, CASE WHEN typ='K' THEN 1+u%60 ELSE 0 END, unit,
 CASE WHEN typ IN ('R','K') AND ra%5<>0 THEN ra+600000 ELSE 0 END, CASE WHEN ra%61=0 THEN 'HQ1' ELSE stn END, CASE WHEN opn THEN '' WHEN ra%61=0 THEN 'HQ1' WHEN u%13=0 THEN CASE ctry WHEN 'IE' THEN 'DUB' ELSE 'MAN' END ELSE stn END,
 CASE WHEN ccls IN (2,3) AND t0<timestamp '2021-09-01' THEN (ARRAY['B','C'])[ccls-1] ELSE (ARRAY['MBMR','EDMR','CDMR','IWMR','SFAR'])[ccls] END,
 zd(t0), to_char(t0,'HH24MI')::int, CASE WHEN opn THEN 0 ELSE zd(t1) END, CASE WHEN opn THEN 0 ELSE to_char(t1,'HH24MI')::int END, greatest(1,nd-CASE WHEN u%8=0 THEN 1 ELSE 0 END),
 odo-dist, CASE WHEN opn OR u%47=0 THEN 0 WHEN u%211=0 THEN 999999 ELSE odo END, CASE WHEN ctry='IE' AND ra%61<>0 THEN 'EUR' WHEN t0<timestamp '2018-01-01' OR u%6=0 THEN '' ELSE 'GBP' END, coalesce(t,0)
 FROM z_rev LEFT JOIN (SELECT ra_no, rev_no, sum(CASE chg WHEN 'DSC' THEN -amt ELSE amt END) t FROM ra_chg GROUP BY 1,2) c ON ra_no=ra AND rev_no=r ORDER BY 1,2;

CREATE TABLE rsv (rsv_no int PRIMARY KEY, src char(3), ext_ref varchar(16), pu_stn char(3), pu_dt int, bk_dt int, cus_no int, sts char(2));
INSERT INTO rsv SELECT ra+600000, s, CASE WHEN s LIKE 'BK%' THEN 'X'||ra ELSE '' END, CASE WHEN ra%61=0 THEN 'HQ1' ELSE stn END, zd(t0), zd(t0-(2+u%60)*interval '1 day'), cus, CASE WHEN void THEN 'CX' WHEN zh('st',u,25)=0 THEN 'NS' WHEN zh('st',u,25)<4 THEN 'OK' ELSE 'PU' END
 FROM (SELECT *, zp('sr',u,'{WEB,WEB,WEB,APP,TEL,BK1,BK1,BK2,GDS}') s FROM z_ra WHERE typ IN ('R','K') AND ra%5<>0) x;
INSERT INTO rsv SELECT 800000+i, s, CASE WHEN s LIKE 'BK%' THEN 'X'||(300000+i) ELSE '' END, zp('ps',i,'{MAN,MAN,LPL,GLA,BFS,DUB,DUB,ORK,INV,GWY,HQ1}'), zd(d), zd(d-2-i%50), 1+zh('rc',i,6000), CASE WHEN t='CX' AND s LIKE 'BK%' THEN 'XB' ELSE t END
 FROM (SELECT i, date '2015-01-10'+i*3640/3600 d, zp('s2',i,'{WEB,WEB,APP,TEL,BK1,BK1,BK2,BK2,GDS}') s, zp('s3',i,'{CX,CX,NS,NS,OK}') t FROM generate_series(1,3600) i) x;
INSERT INTO rsv SELECT rsv_no+200000, src, ext_ref, pu_stn, pu_dt, bk_dt, cus_no, CASE WHEN sts IN ('CX','XB') THEN sts WHEN rsv_no%2=0 THEN 'NS' ELSE 'OK' END FROM rsv WHERE ext_ref<>'' AND zh('dp',rsv_no,9)=0;

CREATE TABLE dmg_hdr (dmg_no int PRIMARY KEY, ra_no int, unit_no int, rpt_dt int, area varchar(16), est_amt numeric(9,2), ccy char(3));
INSERT INTO dmg_hdr SELECT row_number() OVER (ORDER BY ra), ra, unit, zd(t1), zp('ar',u,'{F BUMPER,R BUMPER,WINDSCREEN,W/SCREEN,NSF DOOR,ALLOY,TYRE}'), 80+zh('de',u,50)*zh('df',u,40), CASE ctry WHEN 'IE' THEN 'EUR' ELSE 'GBP' END FROM z_ra WHERE zh('dm',u,11)=0 AND NOT void AND t1<timestamp '2024-11-10';
CREATE TABLE dmg_trn (dmg_no int, seq smallint, trn_typ char(3), trn_dt int, amt_gbp numeric(9,2), rvs_flg char(1), PRIMARY KEY (dmg_no,seq));
INSERT INTO dmg_trn SELECT dmg_no, s, t, zd(to_date(rpt_dt::text,'YYYYMMDD')+s*8), round(a,2), f FROM dmg_hdr, LATERAL (SELECT est_amt*(75+zh('dr',dmg_no,50))/100 c, zh('dq',dmg_no,10) q) x,
 LATERAL (VALUES (0,'EST',est_amt,' '),(1,'REP',CASE WHEN dmg_no%17=0 THEN c*10 END,'Y'),(2,'REP',c,CASE WHEN dmg_no%2=0 THEN 'N' END),(3,'RCU',CASE WHEN q<5 THEN least(c*0.6,500) END,CASE WHEN dmg_no%13=0 THEN 'Y' ELSE ' ' END),(4,'RIN',CASE WHEN q IN (4,5) THEN c*0.35 END,' ')) v(s,t,a,f) WHERE a IS NOT NULL;
COMMENT ON COLUMN dmg_trn.rvs_flg IS 'Y=LINE REVERSED, IGNORE';

CREATE TABLE emp_mst AS SELECT i emp_no, zp('en',i,'{JB,KL,MO,RS,TW,AD}')||i usr_id, zp('es',i,'{MAN,LPL,GLA,BFS,DUB,ORK,HQ1}') stn_cd, zp('er',i,'{CSA,CSA,VALET,MGR,DRV}') job_cd, CASE WHEN i%3=0 THEN 0 ELSE zd(date '2016-01-01'+zh('el',i,3200)) END lv_dt FROM generate_series(1,140) i;
CREATE TABLE rate_tbl AS SELECT cls, y*10000+101 eff_dt, s seas, round((20+cls_no*7)*(1+0.04*(y-2015))*CASE s WHEN 'HI' THEN 1.3 ELSE 1 END,2) day_rt FROM cls_cd, generate_series(2015,2024) y, unnest('{LO,HI}'::text[]) s;
CREATE TABLE vnd_mst AS SELECT i vnd_no, zp('vn',i,'{FASTFIT,AUTOCARE,CITY MOTORS,GLASSLINE,BODYTECH}')||' '||zp('vt',i,'{MCR,GLW,DUBLIN,NI}') vnd_nm FROM generate_series(1,25) i;
CREATE TABLE wo_hdr AS SELECT ra-90000 wo_no, unit unit_no, 1+u%25 vnd_no, zd(t1+interval '1 day') wo_dt, odo, zp('wt',u,'{SVC,SVC,TYR,MOT,RCL}') wo_typ FROM z_ra WHERE u%18=0 AND t1<timestamp '2024-12-20';
CREATE TABLE wo_ln AS SELECT wo_no, l ln_no, (ARRAY['LABOUR','PARTS'])[l] dsc, (25+zh('wl',wo_no*2+l,18000)/100.0)::numeric(9,2) amt FROM wo_hdr, generate_series(1,2) l;
CREATE TABLE veh_sale AS SELECT unit_no, out_dt sale_dt, round(cost*(40+zh('vs',unit_no,20))/100) proceeds, zp('vb',unit_no,'{AUCTION,AUCT,BUYBACK,STAFF}') sale_typ FROM veh_mst WHERE dsp_cd='SLD';
CREATE TABLE veh_depn AS SELECT unit_no, y fy, round(cost*0.17,2) amt FROM veh_mst, generate_series(in_dt/10000,least(2024,in_dt/10000+2)) y WHERE unit_no<5000;
CREATE TABLE veh_xfer AS SELECT unit unit_no, zd(t0) xfer_dt, stn fr_stn, CASE ctry WHEN 'IE' THEN 'DUB' ELSE 'MAN' END to_stn FROM z_ra WHERE typ='N' AND u%13=0;
CREATE TABLE ins_pol AS SELECT 'FL/'||y||'/'||ctry pol_no, ctry, y*10000+101 fr_dt, y*10000+1231 to_dt, 30000+zh('ip',y,9000) prem FROM ctry_cd, generate_series(2015,2024) y;
CREATE TABLE pcn_log AS SELECT 'PCN'||ra pcn_ref, CASE WHEN u%2=0 THEN replace(reg_no,' ','') ELSE reg_no END reg_no, to_char(t0+interval '5 hours','DD/MM/YY HH24:MI') offence, zp('pa',u,'{60,70,£35,100.00}') amt FROM z_ra JOIN veh_mst ON unit_no=unit WHERE u%37=0;
CREATE TABLE fuel_crd_imp AS SELECT reg_no "Registration", to_char(t1,'DD-MON-YY') "Txn Date", (8+u%35)::text "Litres" FROM z_ra JOIN veh_mst ON unit_no=unit WHERE u%7=0 AND t1 BETWEEN timestamp '2021-01-01' AND timestamp '2024-12-31';
CREATE TABLE lyl_mbr AS SELECT 'KC'||lpad(cus_no::text,6,'0') mbr_id, cus_no, zp('lt',cus_no,'{BLUE,BLUE,SILVER,GOLD}') tier, zh('lp',cus_no,5000) pts_bal FROM cus_mst WHERE cus_no%6=0;
CREATE TABLE dnr_lst AS SELECT lic_no, zp('dn',cus_no,'{UNPAID,ABUSIVE,DAMAGE,SEE MGR}') rsn FROM cus_mst WHERE cus_no%113=0;
CREATE TABLE ra_drv AS SELECT ra_no, 1+zh('ad',ra_no,6000) cus_no FROM ra_chg WHERE chg='ADD' AND rev_no=0;
CREATE TABLE ra_txt AS SELECT ra ra_no, 1 seq, zp('tx',u,'{PRICE ADJ PER MGR,CUST QUERIED BILL,RATE KEYED WRONG,GOODWILL}') txt FROM z_ra WHERE revs>0;
CREATE TABLE ar_inv AS SELECT ra_no+2000000 inv_no, ra_no, acct_no, in_dt inv_dt, tot_amt, CASE WHEN in_dt<20241101 AND ra_no%53<>0 THEN 'Y' ELSE 'N' END pd_flg FROM ra_hdr WHERE ra_typ='K' AND sts='B' AND rev_no=0;
CREATE TABLE brk_comm AS SELECT src, y yr, 12+zh(src,y,6) pct FROM src_cd, generate_series(2015,2024) y WHERE chnl IN ('BROKER','AGENT');
CREATE TABLE "NpsResponses" AS SELECT 'RA'||ra "AgreementRef", t1+interval '1 day' "SubmittedAt", least(10,3+zh('np',u,11)) "Score" FROM z_ra WHERE u%6=0 AND t1 BETWEEN timestamp '2020-01-01' AND timestamp '2024-12-29';
CREATE TABLE telematics_last_ping AS SELECT vin, timestamp '2024-12-31 06:00'-unit_no*interval '1 second' seen_at, jsonb_build_object('fuel_pct',zh('tf',unit_no,100),'ignition',unit_no%5=0) payload FROM veh_mst WHERE dsp_cd IS NULL AND unit_no%4<>0;
CREATE TABLE ra_hdr_sv2017 AS SELECT * FROM ra_hdr WHERE out_dt BETWEEN 20170101 AND 20171231;
CREATE TABLE ra_chg_fix_wrk AS SELECT * FROM ra_chg WHERE ra_no BETWEEN 118000 AND 118200;
CREATE TABLE veh_mst_old AS SELECT unit_no, reg_no, mdl_id, home_stn, in_dt FROM veh_mst WHERE in_dt<20200401;
CREATE TABLE mis_rev_mth AS SELECT out_stn stn_cd, out_dt/100 yyyymm, count(*) ra_cnt, sum(tot_amt) rev_amt FROM ra_hdr WHERE rev_no=0 GROUP BY 1,2;
CREATE TABLE bud_stn AS SELECT stn_cd, y fy, 40000+zh(stn_cd,y,90)*1000 rev_bud FROM stn_mst, generate_series(2018,2025) y WHERE stn_no<7;
CREATE TABLE eod_log AS SELECT zd(date '2022-01-01'+i) run_dt, CASE WHEN i%97=0 THEN 'ABEND' ELSE 'OK' END rslt FROM generate_series(0,1095) i;
CREATE TABLE sys_ctl (k varchar(12) PRIMARY KEY, v varchar(30));
INSERT INTO sys_ctl VALUES ('BUS_DT','20241231'),('BASE_CCY','GBP'),('CO_NM','KESTREL CAR HIRE');
CREATE TABLE edi_err_q (msg_id int, src char(3), raw_msg text);

DROP TABLE z_car, z_r0, z_ra, z_rev;
DROP FUNCTION zd, zp, zh;
ANALYZE;
