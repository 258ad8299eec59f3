"""The words of each language, without case, accents or apostrophes. A hyphen joins the words of a phrase."""

from dataclasses import dataclass

from ..text.months import ENGLISH_MONTHS


@dataclass(frozen=True)
class Vocabulary:
    ordinals: str
    """The ordinals, from first upwards. A slash separates the ways to say one of them."""
    cardinals: str
    top: str
    last: str
    next_to_last: str
    labels: str
    """Words that stand before a number that is a place in the list."""
    articles: str
    pointing: str
    """Two words that begin the description of an option."""
    filler: str
    """Words that people put around a choice without changing it."""
    negations: str
    corrections: str
    """Words that take back all that came before them."""
    contrasts: str
    vague: str
    """An answer to the question that singles nothing out."""
    cancels: str
    questions: str
    analysis: str
    """Words that ask for a calculation, or for rows that meet a condition."""
    grammar: str
    everyday: str
    """Words that are likelier to be part of a question than of a name, though they may be either."""


ENGLISH = Vocabulary(
    ordinals="""first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
        fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth""",
    cardinals="""one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
        sixteen seventeen eighteen nineteen twenty""",
    top="top-one at-the-top on-top",
    last="last final bottom-one at-the-bottom",
    next_to_last="second-to-last second-to-the-last second-last 2nd-to-last 2nd-to-the-last 2nd-last "
    "next-to-last last-but-one second-from-the-bottom second-from-last penultimate",
    labels="number num nr option choice item entry",
    articles="the that this",
    pointing="the-one that-one",
    filler="""them these those tell said about more-about details info rows-for rows-of records-for
        records-of data-for first-name last-name surname lol haha hehe a an i id ill im me my we us you it
        its is was be thats want wanted like would will need mean meant think guess believe choose pick
        select take go with for give show see get use open try lets let can could please pls plz thanks
        thank thx ty ok okay yes yeah yep sure oh ah um uh hmm well just maybe probably definitely actually
        sorry then in at from on of to list result match person guy man woman lady name named called who-is
        whos he she him her hes shes one ones there here right correct fine good do now what-about how-about
        looking am mr mrs ms sir maam works working no nope only obviously of-course go-ahead asking
        referring talking interested prefer from-the-top why-not""",
    negations="""not dont isnt except never without other-than instead-of rather-than anything-but wrong
        incorrect ignore exclude excluding remove delete""",
    corrections="no-wait wait i-mean i-meant actually sorry oops make-that scratch-that no",
    contrasts="but",
    vague="""a-second one-second one-sec or and both all either any other others middle former latter idk
        know whichever next previous""",
    cancels="""never-mind nevermind nvm cancel forget-it forget-about-it forget-that none neither stop skip
        no-thanks no-thank-you nothing quit none-of-the-above""",
    questions="""what whats which who whom whose when where why how did does were are has have had if
        whether out""",
    analysis="""total totals sum average avg mean median count top bottom most least highest lowest largest
        smallest biggest best worst latest newest oldest earliest longest shortest cheapest fastest slowest
        max min maximum minimum many much per by each every between above below over under more less fewer
        than greater duplicate duplicates duplicated outlier outliers anomaly anomalies trend trends pattern
        patterns correlation correlations missing null nulls empty blank blanks unique distinct percent
        percentage ratio share difference growth compare comparison versus vs rank ranking sort sorted order
        group breakdown distribution chart plot graph summary summarize rows records columns values errors
        insights unusual interesting daily weekly monthly yearly since before after during explain describe
        calculate""",
    grammar="""the a an of in on at to for from with without and or not no that this is was it its me my our
        all any""",
    everyday=f"""{" ".join(ENGLISH_MONTHS)} monday
        tuesday wednesday thursday friday saturday sunday today yesterday day days week weeks month months
        quarter year years first last next recent new old late early high low big large small cheap
        expensive overdue unpaid paid active inactive open sales revenue profit cost costs spend spent price
        prices orders people items products data everything anything something someone anyone everyone
        problems issues mistakes gaps overtime negative invalid wrong bad similar same number amount""",
)

TAGALOG = Vocabulary(
    ordinals="""una/unang/pang-una/panguna/nauna/ika-una/ikauna/pinakauna/pinaka-una
        pangalawa/ikalawa/pangdalawa/ikadalawa/pang-dalawa/ika-lawa/ika-dalawa
        pangatlo/ikatlo/pangtatlo/ikatatlo/pang-tatlo/ika-tatlo pang-apat/pangapat/ikaapat/ika-apat
        panlima/panglima/pang-lima/ikalima/ika-lima pang-anim/panganim/ikaanim/ika-anim
        pampito/pangpito/pang-pito/ikapito/ika-pito pangwalo/pang-walo/ikawalo/ika-walo
        pansiyam/pangsiyam/pang-siyam/ikasiyam/ika-siyam
        pansampu/pangsampu/pang-sampu/ikasampu/ika-sampu/pansampo/pangsampo
        panlabing-isa/ikalabing-isa/ika-labing-isa panlabindalawa/ikalabindalawa/ikalabing-dalawa""",
    cardinals="isa/uno dalawa/dos tatlo/tres apat/kuwatro lima/singko anim pito walo siyam sampu",
    top="nasa-taas sa-taas nasa-itaas sa-itaas",
    last="huli huling panghuli pang-huli pinakahuli pinaka-huli dulo nasa-baba sa-baba nasa-ibaba sa-ibaba",
    next_to_last="pangalawa-sa-huli ikalawa-sa-huli pangalawa-sa-dulo pangalawa-sa-baba bago-ang-huli",
    labels="numero bilang opsyon",
    articles="yung ung iyong yong ang si",
    pointing="yung-nasa yung-taga yung-sa",
    filler="""po ho opo oo sige na lang lamang nalang naman nga ba pala yata ata siguro kasi eh ay daw ko mo
        ako akin sa ng nasa taga kay ni yan iyan yun yon iyon ito eto siya sya gusto piliin pili pipiliin
        pinili paki pakita ipakita pakipakita patingin tingnan kunin salamat listahan ibig sabihin hinahanap
        tinutukoy muna din rin dun doon hanap kailangan apelyido pangalan tama mismo di-ba diba""",
    negations="hindi di hinde huwag wag ayaw ayoko maliban alisin tanggalin",
    corrections="mali teka este",
    contrasts="kundi pero",
    vague="o pareho parehong lahat kahit-alin kahit-sino ewan alam gitna",
    cancels="""wag-na huwag-na hayaan-mo-na hayaan-na hindi-na di-na di-bale hindi-bale wala kalimutan
        ayoko-na wala-diyan wala-dyan wala-jan wala-sa-kanila""",
    questions="ano anong alin aling sino sinong kailan saan bakit paano ilan ilang magkano gaano kung",
    analysis="""kabuuan kabuuang bawat kada pinakamataas pinakamababa pinakamalaki pinakamalaking
        pinakamaliit pinakamarami pinakamaraming pinakamahal pinakamura karaniwan doble dobleng porsyento
        higit mahigit ikumpara ihambing kulang""",
    grammar="""ang ng mga sa si sina ni kay na ay at o yung may para mula noong nung ngayong lahat natin
        namin""",
    everyday="""araw linggo buwan taon kahapon ngayon gastos ginastos benta kita bayad binayad binayaran
        sahod oras""",
)


def both(kind: str) -> frozenset[str]:
    """The words of one kind, in every language."""
    return frozenset(word for table in (ENGLISH, TAGALOG) for word in getattr(table, kind).split())


ASKING = both("questions") | both("analysis")
GRAMMAR = both("grammar") | both("articles") | both("questions")
COMMON = ASKING | GRAMMAR | both("filler")
