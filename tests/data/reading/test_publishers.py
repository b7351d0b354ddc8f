"""Small imitations of publishers' exports. The numbers are made up."""

# ruff: noqa: E501

import numpy as np
import pandas as pd
import pytest

_ = np.nan
# name: (text, options, series, frequency, start, the first series' values)
EXPORTS = {
    "yahoo": (
        "Date,Open,Close,Volume\n2024-01-04,1.5,2.5,100\n2024-01-05,null,null,null\n2024-01-08,2,3,100\n"
        "2024-01-09,2,4,300\n2024-01-10,2,5,100\n",
        {"target": ["close"]}, ["Close"], "B", "2024-01-04", [2.5, _, 3, 4, 5],
    ),
    "yfinance": (
        "Price,Close,Volume\nTicker,AAPL,AAPL\nDate,,\n2024-01-02,185.2,82488700\n2024-01-03,184.1,58414500\n"
        "2024-01-04,181.9,71983600\n",
        {}, ["Close", "Volume"], "D", "2024-01-02", [185.2, 184.1, 181.9],
    ),
    "yfinance, two tickers": (
        "Price,Close,Close,Open,Open\nTicker,AAPL,MSFT,AAPL,MSFT\nDate,,,,\n2024-01-02,1,2,3,4\n2024-01-03,5,6,7,8\n",
        {}, ["Close AAPL", "Close MSFT", "Open AAPL", "Open MSFT"], "D", "2024-01-02", [1, 5],
    ),
    "yfinance, history": (
        "Date,Close\n" + "".join(f"2024-03-{d:02} 00:00:00-0{5 - (d > 10)}:00,{d}\n" for d in (7, 8, 11, 12, 13)),
        {}, ["Close"], "B", "2024-03-07", [7, 8, 11, 12, 13],
    ),
    "yahoo, a pasted page": (
        "Date\tOpen\tClose\nJan 10, 2024\t1,184.35\t1,186.19\nJan 9, 2024\t1,183.92\t985.14\nJan 8, 2024\t982.09\t985.56\n",
        {}, ["Open", "Close"], "D", "2024-01-08", [982.09, 1183.92, 1184.35],
    ),
    "nasdaq": (
        "Date,Close/Last,Volume\n01/16/2024,$183.63,65603040\n01/12/2024,$185.92,40477780\n01/11/2024,$185.59,49128410\n"
        "01/10/2024,$186.19,46792910\n01/09/2024,$185.14,42841810\n01/08/2024,$185.56,N/A\n",
        {}, ["Close/Last", "Volume"], "B", "2024-01-08", [185.56, 185.14, 186.19, 185.59, 185.92, _, 183.63],
    ),
    "investing.com": (
        '\ufeff"Date","Price","Vol.","Change %"\n"01/17/2024","42,768.7","1.2M","-0.87%"\n'
        '"01/16/2024","43,145.5","63.93K","1.49%"\n"01/15/2024","42,510.7","","1.83%"\n"01/14/2024","41,746.1","2B","0%"\n',
        {"target": ["Vol."]}, ["Vol."], "D", "2024-01-14", [2e9, _, 63930, 1.2e6],
    ),
    "investing.com, German": (
        '"Datum","Zuletzt","Vol.","+/- %"\n"17.01.2024","16.431,69","73,5M","-0,84%"\n'
        '"16.01.2024","16.571,68","60,1M","-0,30%"\n',
        {}, ["Zuletzt", "Vol.", "+/- %"], "D", "2024-01-16", [16571.68, 16431.69],
    ),
    "ecb, reference rates": (
        "Date,USD,JPY,CYP,\n2024-01-04,1.0953,157.91,N/A,\n2024-01-03,1.0919,156.16,N/A,\n2024-01-02,1.0956,155.68,N/A,\n",
        {}, ["USD", "JPY"], "D", "2024-01-02", [1.0956, 1.0919, 1.0953],
    ),
    "ecb, data portal": (
        '"DATE","TIME PERIOD","US dollar/Euro (EXR.D.USD.EUR.SP00.A)"\n"1999-01-04","04 Jan 1999","1.1789"\n'
        '"1999-01-05","05 Jan 1999","1.1790"\n"1999-01-06","06 Jan 1999","1.1743"\n',
        {}, ["US dollar/Euro (EXR.D.USD.EUR.SP00.A)"], "D", "1999-01-04", [1.1789, 1.179, 1.1743],
    ),
    "bank of england": (
        '"Date","Spot rate, US $ into Sterling [a] XUDLUSS"\n"04 Jan 24","1.2690"\n"03 Jan 24","1.2645"\n"02 Jan 24","1.2637"\n',
        {}, ["Spot rate, US $ into Sterling [a] XUDLUSS"], "D", "2024-01-02", [1.2637, 1.2645, 1.269],
    ),
    "bundesbank": (
        '"";BBEX3.D.USD;BBEX3.D.USD_FLAGS\n"";Euro-Referenzkurs;\nEinheit;USD;\nStand vom;05.01.2024 15:58:01 Uhr;\n'
        '2024-01-01;.;Kein Wert vorhanden\n2024-01-02;1,0956;\n2024-01-03;1,0919;\n2024-01-04;1,0953;\n"";Bemerkung: x;\n',
        {}, ["BBEX3.D.USD"], "D", "2024-01-02", [1.0956, 1.0919, 1.0953],
    ),
    "federal reserve": (
        '"Series Description","Market yield at 10 years"\n"Unit:","Percent"\n"Multiplier:","1"\n"Time Period","RIFLGFCY10"\n'
        "2024-01-02,3.95\n2024-01-03,ND\n2024-01-04,3.99\n",
        {}, ["RIFLGFCY10"], "D", "2024-01-02", [3.95, _, 3.99],
    ),
    "eurostat, tsv": (
        "freq,unit,geo\\TIME_PERIOD\t2020-Q1 \t2020-Q2 \t2020-Q3 \t2020-Q4 \nQ,PC,AT\t1.5 \t: \t2.5 p\t3 be\n"
        "Q,PC,BE\t: c\t1 \t2 \t3 \n",
        {}, ["AT", "BE"], "QS-JAN", "2020-01-01", [1.5, _, 2.5, 3],
    ),
    "eurostat, old tsv": (
        "unit,geo\\time\t2020M03 \t2020M02 \t2020M01 \nI15,AT\t3 \t2 e\t1 \nI05,AT\t6 \t5 \t4 \nI15,BE\t9 \t8 \t7 \n",
        {}, ["I15 / AT", "I05 / AT", "I15 / BE"], "MS", "2020-01-01", [1, 2, 3],
    ),
    "eurostat, sdmx": (
        "DATAFLOW,LAST UPDATE,freq,unit,geo,TIME_PERIOD,OBS_VALUE,OBS_FLAG\n"
        + "".join(f"ESTAT:X(1.0),14/03/24 23:00:00,A,PC,{g},{2018 + y},{y}.5,{'p' * (y > 2)}\n" for g in ("AT", "BE") for y in range(4)),
        {}, ["AT", "BE"], "YS-JAN", "2018-01-01", [0.5, 1.5, 2.5, 3.5],
    ),
    "eurostat, spreadsheet": (
        "Data extracted on 14/03/2024 from [ESTAT],,,,,,\nDataset: ,GDP [nama],,,,,\nLast updated: ,13/03/2024 23:00,,,,,\n"
        ",,,,,,\nTIME,2020,,2021,,2022,\nGEO (Labels),,,,,,\nEuro area,1.5,,2.5,p,3.5,p\nBelgium,:,,2,,3,e\n,,,,,,\n"
        "Special value,,,,,,\n:,not available,,,,,\nAvailable flags:,,,,,,\np,provisional,,,,,\n",
        {}, ["Euro area", "Belgium"], "YS-JAN", "2020-01-01", [1.5, 2.5, 3.5],
    ),
    "ons": (
        '"Title","GDP: chained volume"\n"CDID","ABMI"\n"PreUnit","£"\n"Unit","m"\n"Release date","15-02-2024"\n'
        '"Important notes",\n"2021","10"\n"2022","26"\n'
        + "".join(f'"{2021 + q // 4} Q{q % 4 + 1}","{q + 1}"\n' for q in range(8)),
        {}, ["GDP: chained volume"], "QS-JAN", "2021-01-01", range(1, 9),
    ),
    "bls, long": (
        "Series ID,Year,Period,Label,Value\nLNS14,2022,M11,2022 Nov,3.6\nLNS14,2022,M12,2022 Dec,3.5\n"
        "LNS14,2023,M01,2023 Jan,3.4\nLNS14,2023,M02,2023 Feb,3.6(P)\n",
        {}, ["LNS14"], "MS", "2022-11-01", [3.6, 3.5, 3.4, 3.6],
    ),
    "bls, flat file": (
        "series_id   \tyear\tperiod\t   value\tfootnote_codes\n"
        + "".join(f"CUUR0  \t{2020 + m // 13}\tM{m % 13 + 1:02}\t   {m}.5\t\n" for m in range(15)),
        {}, ["CUUR0"], "MS", "2020-01-01", [m + 0.5 for m in range(15) if m != 12],
    ),
    "bls, grid": (
        "Series Id:,LNS14\nYears:,2022 to 2023\n\nYear,Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep,Oct,Nov,Dec,Annual,HALF1\n"
        "2022,1,2,3,4,5,6,7,8,9,10,11,12,6.5,3\n2023,13,14,,,,,,,,,,,,\n",
        {}, ["value"], "MS", "2022-01-01", range(1, 15),
    ),
    "months down, years across": (
        "Month,2022,2023\n" + "".join(f"{name},{m},{m + 12}\n" for m, name in enumerate(pd.date_range("2020", periods=12, freq="MS").strftime("%B"))) + "Total,66,210\n",
        {}, ["value"], "MS", "2022-01-01", range(24),
    ),
    "days by hours": (
        "Date," + ",".join(f"{h:02}:00" for h in range(24)) + "\n"
        + "".join(f"2024-01-0{d + 1}," + ",".join(str(24 * d + h) for h in range(24)) + "\n" for d in range(2)),
        {}, ["value"], "h", "2024-01-01", range(48),
    ),
    "years above quarters": (
        "Region,2022,,,,2023,,,\n,Q1,Q2,Q3,Q4,Q1,Q2,Q3,Q4\nNorth,1,2,3,4,5,6,7,8\nSouth,1,1,1,1,1,1,1,1\n"
        "Total,2,3,4,5,6,7,8,9\n",
        {}, ["North", "South"], "QS-JAN", "2022-01-01", range(1, 9),
    ),
    "destatis": (
        "Tabelle: 61111-0002\nVerbraucherpreisindex;;;\n;;Index;Veränderung\n;;2020=100;in (%)\n2023;November;117,3;+3,2\n"
        "2023;Dezember;117,4;+3,7\n2024;Januar;117,6;+2,9\n2024;Februar;118,1;+2,5\n2024;März;...;...\n__________\n"
        "© Statistisches Bundesamt, 2024\n",
        {}, ["Index", "Veränderung"], "MS", "2023-11-01", [117.3, 117.4, 117.6, 118.1],
    ),
    "insee": (
        '"Libellé";"Indice des prix";"Codes"\n"idBank";"001759970";""\n"Dernière mise à jour";"15/03/2024 08:45";""\n'
        '"Période";"";""\n"2024-T1";"119.2";"A"\n"2023-T4";"118.3";"A"\n"2023-T3";"118.1";"A"\n',
        {}, ["Indice des prix"], "QS-JUL", "2023-07-01", [118.1, 118.3, 119.2],
    ),
    "statistics canada": (
        "REF_DATE,GEO,DGUID,Products,UOM_ID,VECTOR,COORDINATE,VALUE,STATUS,DECIMALS\n"
        + "".join(f"2023-0{m},{g},20{i},{p},17,v{i}{j},{i}.{j},{m}.1,,1\n" for m in (1, 2, 3) for i, g in enumerate(("Canada", "Quebec")) for j, p in enumerate(("Food", "Fuel"))),
        {}, ["Canada / Food", "Canada / Fuel", "Quebec / Food", "Quebec / Fuel"], "MS", "2023-01-01", [1.1, 2.1, 3.1],
    ),
    "our world in data": (
        "Entity,Code,Year,Life expectancy\n" + "".join(f"{e},{c},{2000 + y},7{y}.5\n" for e, c in (("Namibia", "NA"), ("Africa", "")) for y in range(3)),
        {"series": ["NA"]}, ["Namibia"], "YS-JAN", "2000-01-01", [70.5, 71.5, 72.5],
    ),
    "world bank, databank": (
        "Series Name,Country Name,2019 [YR2019],2020 [YR2020],2021 [YR2021]\nGDP,Chad,1,..,3\nGDP,Peru,4,5,6\n,,,,\n"
        "Data from database: WDI,,,,\nLast Updated: 02/21/2024,,,,\n",
        {}, ["Chad", "Peru"], "YS-JAN", "2019-01-01", [1, _, 3],
    ),
    "johns hopkins": (
        "Province/State,Country/Region,Lat,Long,1/22/20,1/23/20,1/24/20\n,Chad,15.4,18.7,0,1,2\nHubei,China,30.9,112.2,4,5,6\n"
        "Anhui,China,31.8,117.2,1,9,15\n",
        {"series": ["Chad"]}, ["Chad"], "D", "2020-01-22", [0, 1, 2],
    ),
    "m5": (
        "id,dept," + ",".join(f"d_{d}" for d in range(1, 16)) + "\n" + "".join(f"item{i},d{i // 2}," + ",".join(map(str, range(15))) + "\n" for i in range(4)),
        {}, [f"item{i}" for i in range(4)], None, 1, range(15),
    ),
    "google trends": (
        "Category: All categories\n\nMonth,ski: (France)\n2004-01,100\n2004-02,<1\n2004-03,7\n",
        {}, ["ski: (France)"], "MS", "2004-01-01", [100, 0.5, 7],
    ),
    "open-meteo": (
        "latitude,longitude,elevation,utc_offset_seconds,timezone\n52.5,13.4,38.0,0,GMT\n\ntime,temperature_2m (°C)\n"
        + "".join(f"2024-01-01T0{h}:00,{h}.5\n" for h in range(6)),
        {}, ["temperature_2m (°C)"], "h", "2024-01-01", np.arange(6) + 0.5,
    ),
    "nasa power": (
        "-BEGIN HEADER-\nDates: 01/01/2024 through 01/03/2024\n-END HEADER-\nYEAR,DOY,T2M\n2023,365,1.5\n2024,1,2.5\n2024,2,3.5\n",
        {}, ["T2M"], "D", "2023-12-31", [1.5, 2.5, 3.5],
    ),
    "noaa, spaces": (
        "# Monthly means\n#\n 1958   11   315.70\n 1958   12   317.45\n 1959    1   317.51\n 1959    2   317.24\n",
        {}, ["column 3"], "MS", "1958-11-01", [315.7, 317.45, 317.51, 317.24],
    ),
    "entso-e": (
        '"Time (CET/CEST)","Load [MW]"\n' + "".join(f'"13.01.2024 0{h}:00 - 13.01.2024 0{h + 1}:00","{h}"\n' for h in range(4)),
        {}, ["Load [MW]"], "h", "2024-01-13", range(4),
    ),
    "hours ending": (
        "Date,HE,Demand\n" + "".join(f"2024-01-0{h // 24 + 1},{h % 24 + 1},{h}\n" for h in range(48)),
        {}, ["Demand"], "h", "2024-01-01", range(48),
    ),
    "settlement periods": (
        "SETTLEMENT_DATE,SETTLEMENT_PERIOD,ND\n" + "".join(f"0{p // 48 + 1}-JAN-2024,{p % 48 + 1},{p}\n" for p in range(96)),
        {}, ["ND"], "30min", "2024-01-01", range(96),
    ),
    "binance": (
        "".join(f"{1704067200000 + 60000 * m},4228{m}.5,{1704067259999 + 60000 * m}\n" for m in range(5)),
        {"target": ["column 2"]}, ["column 2"], "min", pd.Timestamp("2024-01-01", tz="UTC"), 42280.5 + np.arange(5),
    ),
    "r, write.csv": (
        '"","time","value"\n"1",1949,112\n"2",1949.08333333333,118\n"3",1949.16666666667,132\n"4",1949.25,129\n',
        {}, ["value"], "MS", "1949-01-01", [112, 118, 132, 129],
    ),
    "r, write.table": (
        '"day" "sold"\n"1" 2024-01-01 5\n"2" 2024-01-02 6\n"3" 2024-01-03 7\n',
        {}, ["sold"], "D", "2024-01-01", [5, 6, 7],
    ),
    "shiller": (
        "Date,P\n1871.09,4.84\n1871.1,4.59\n1871.11,4.64\n1871.12,4.74\n1872.01,4.86\n",
        {}, ["P"], "MS", "1871-09-01", [4.84, 4.59, 4.64, 4.74, 4.86],
    ),
    "fiscal years": (
        "Year,Revenue\n2009-10,1\n2010-11,2\n2011-12,3\n2012-13,4\n", {}, ["Revenue"], "YS-JAN", "2009-01-01", [1, 2, 3, 4],
    ),
    "metatrader": (
        "<DATE>\t<TIME>\t<OPEN>\n" + "".join(f"2024.01.02\t0{h}:00:00\t{h}.5\n" for h in range(3)),
        {}, ["<OPEN>"], "h", "2024-01-02", [0.5, 1.5, 2.5],
    ),
    "values that look like years": (
        "".join(f"{1990 + y},{2000 + 3 * y}\n" for y in range(9)), {}, ["column 2"], "YS-JAN", "1990-01-01", range(2000, 2027, 3),
    ),
    "two downloads joined": (
        "date,a\n2024-01-01,1\ndate,a\n" + "".join(f"2024-01-0{d},{d}\n" for d in range(2, 9)),
        {}, ["a"], "D", "2024-01-01", range(1, 9),
    ),
    "shops by number": (
        "date,101,102\n2024-01-01,1,2\n2024-01-02,3,4\n", {}, ["101", "102"], "D", "2024-01-01", [1, 3],
    ),
    "a till's log": (
        "InvoiceNo,StockCode,Quantity,InvoiceDate,UnitPrice,CustomerID,Country\n536365,85123A,6,12/13/2010 8:26,2.55,17850,UK\n"
        "536365,71053,4,12/13/2010 8:26,3.39,17850,UK\n536366,22633,2,12/13/2010 9:41,1.85,13047,France\n"
        "C536379,D,-1,12/15/2010 9:02,27.5,,UK\n536380,22961,24,12/15/2010 17:09,1.45,17809,UK\n",
        {"resample": "D", "target": ["Quantity"]}, ["Quantity"], "D", "2010-12-13", [12, 0, 23],
    ),
    "a bank statement": (
        'Date,Description,Amount\n2024-01-01,"Rent, flat","($1,200.00)"\n2024-01-01,Tea,($2.50)\n2024-01-03,Pay,"$2,000.00"\n'
        "2024-01-03,Bus,-$3.00\n",
        {"duplicates": "sum"}, ["Amount"], "D", "2024-01-01", [-1202.5, 0, 1997],
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_is_read_as_its_publisher_means_it(load, name):
    text, options, series, frequency, start, values = EXPORTS[name]
    dataset = load(text, **options)
    assert (list(dataset.series), dataset.grid.frequency) == (series, frequency)
    assert dataset.stamps[0] == (pd.Timestamp(start) if frequency else start)
    np.testing.assert_allclose(dataset.values[0], list(values))
